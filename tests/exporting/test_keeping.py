"""No export loses earlier work, or takes another video for the one that was scanned."""

import os
import shutil
from dataclasses import replace
from threading import Event

import pytest
from PIL import Image

import vidtext
from samples.make import Cue, draw_frame, write_clip
from tests.library import contents
from vidtext import Outputs


@pytest.fixture(scope="module")
def other_episode(tmp_path_factory):
    """The size, length and times of `clip`."""
    frames = (draw_frame(n, [Cue(79, 93, "Quite other words")]) for n in range(100))
    return write_clip(tmp_path_factory.mktemp("other") / "clip.mp4", frames)


@pytest.fixture
def stopped():
    (stop := Event()).set()
    return stop


def test_an_interrupted_scan_goes_beside_the_complete_one(scanned, clip, scorer, stopped, tmp_path):
    outputs = Outputs([tmp_path / name for name in ("a.json", "a.srt", "a.html")], stills=tmp_path / "stills")
    vidtext.export(scanned, outputs)
    before = contents(tmp_path)
    vidtext.export(vidtext.scan(clip, scorer=scorer, stop=stopped), outputs, stop=stopped)
    after = contents(tmp_path)
    assert before.items() < after.items() and after.keys() - before.keys() == {"a.partial.json", "a.partial.srt"}
    assert vidtext.read_result(tmp_path / "a.partial.json").status == "incomplete"


def test_an_interrupted_first_scan_has_the_name_that_was_asked_for(clip, scorer, stopped, tmp_path):
    vidtext.export(vidtext.scan(clip, scorer=scorer, stop=stopped), Outputs([tmp_path / "a.json"]), stop=stopped)
    assert os.listdir(tmp_path) == ["a.json"]


def test_cues_without_their_words_replace_none(scanned, stopped, tmp_path):
    (tmp_path / "a.srt").write_text("corrected")
    vidtext.export(scanned, Outputs([tmp_path / "a.srt"], ocr=True), stop=stopped)
    assert (tmp_path / "a.srt").read_text() == "corrected" and "[text 2]" in (tmp_path / "a.partial.srt").read_text()


@pytest.mark.parametrize("videosubfinder_names", [False, True])
def test_a_stills_folder_loses_only_an_earlier_scans_untouched_stills(scanned, tmp_path, videosubfinder_names, caplog):
    outputs, track = Outputs(stills=tmp_path, videosubfinder_names=videosubfinder_names), scanned.tracks[0]
    vidtext.export(replace(scanned, tracks=[replace(track, id=number) for number in range(1, 6)]), outputs)
    redone, edited_in_both, stale, edited, renamed = sorted(tmp_path.iterdir())
    Image.open(stale).verify()
    for path in edited_in_both, edited:
        path.write_bytes(path.read_bytes() + b"retouched")
    renamed.rename(tmp_path / f"9{renamed.name}")
    (tmp_path / "notes.txt").touch()
    before = contents(tmp_path)
    second = replace(scanned, tracks=[replace(track, id=1), replace(track, id=2)])
    vidtext.export(second, replace(outputs, whole_frames=True))
    after = contents(tmp_path)
    assert {name for name in before | after if before.get(name) != after.get(name)} == {redone.name, stale.name}
    assert Image.open(redone).size == (640, 360) and not stale.exists() and "kept 3 earlier stills" in caplog.text


def test_a_still_that_is_the_input_stays(scanned, scorer, tmp_path):
    vidtext.export(scanned, outputs := Outputs(stills=tmp_path, whole_frames=True))
    still = max(tmp_path.iterdir())
    vidtext.export(vidtext.scan(still, scorer=scorer), outputs)
    assert still.exists()


def test_another_episode_of_the_same_size_is_refused(scanned, other_episode, tmp_path):
    with pytest.raises(vidtext.SourceError, match="not the video that was scanned"):
        vidtext.export(scanned, Outputs(stills=tmp_path), video=other_episode)
    assert not os.listdir(tmp_path)


def test_a_recording_that_has_grown_is_the_same_one(ffmpeg, scorer, tmp_path):
    result = vidtext.scan(video := ffmpeg("a.ts", "-c copy"), scorer=scorer)
    video.write_bytes(video.read_bytes() * 2)
    vidtext.export(result, Outputs(stills=tmp_path / "stills"))
    assert len(os.listdir(tmp_path / "stills")) == 2


@pytest.mark.parametrize("has_fingerprint", [True, False])
def test_export_finds_the_right_video_among_namesakes(
    vidtext_cli, scanned, clip, other_episode, tmp_path, has_fingerprint
):
    source = replace(
        scanned.source, path=clip.name, fingerprint=scanned.source.fingerprint if has_fingerprint else None
    )
    vidtext.export(scanned, Outputs([tmp_path / "a.json"], stills=tmp_path / "right"))
    (tmp_path / "a.json").write_text(replace(scanned, source=source).to_json())
    # With a fingerprint it is found anywhere. Without one, the result's own folder is the better guess.
    beside, working = (other_episode, clip) if has_fingerprint else (clip, other_episode)
    shutil.copy(beside, tmp_path)
    assert vidtext_cli("export", tmp_path / "a.json", "--stills", tmp_path / "made", cwd=working.parent).returncode == 0
    assert contents(tmp_path / "made") == contents(tmp_path / "right")


@pytest.mark.parametrize(("size", "cause"), [(1_500_000_000, "limit of 500 MB"), (None, "the .json of a scan")])
def test_a_video_given_for_a_result(clip, tmp_path, size, cause):
    os.truncate(video := shutil.copy(clip, tmp_path), size or clip.stat().st_size)
    with pytest.raises(vidtext.DataError, match=cause):
        vidtext.read_result(video)
