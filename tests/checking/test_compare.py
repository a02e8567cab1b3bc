"""A texted master against textless ones with the faults that real ones have."""

import csv
import json
from dataclasses import replace

import numpy as np
import opentimelineio as otio
import pytest
from PIL import Image, ImageChops

import vidtext
from samples.make import Cue, draw_frame, write_clip
from vidtext.checking.alignment import Outline, Run, aligned
from vidtext.checking.comparing import line_up
from vidtext.checking.judging import Judge
from vidtext.core.records.boxes import WHOLE

FRAMES, SIZE = 50, (480, 272)
TITLE, MARK = Cue(0, 99, "THE LONG ROAD", y=0.25, size=0.12), Cue(0, 99, "Preview copy", y=0.9, size=0.09)
FADING = dict(enumerate(np.interp(range(FRAMES), [4, 14, 24, 44], [0, 1, 1, 0])))  # opacity by frame
TAIL = {n: opacity for n, opacity in FADING.items() if n > 40}


def pictures(title=None, mark=0.0):
    for n in range(FRAMES):
        picture = draw_frame(n, [], *SIZE)
        picture = Image.blend(picture, draw_frame(n, [TITLE], *SIZE), (title or {}).get(n, 0))
        yield Image.blend(picture, ImageChops.lighter(picture, draw_frame(n, [MARK], *SIZE)), mark)


def blind(master):
    """As if its scan had seen nothing, which leaves only the difference to go by."""
    return replace(master, result=replace(master.result, tracks=[]))


def judged(texted, textless, scorer):
    return Judge(texted, textless, line_up(texted.video.location, textless.video.location, None)).verdicts(scorer)


@pytest.fixture(scope="module")
def texted(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("masters") / "texted.mp4", pictures(FADING))


def test_a_clean_master_with_a_slate_and_black_bars(texted, vidtext_cli, ffmpeg, page, tmp_path):
    slate = Image.new("RGB", SIZE)
    slate.paste(draw_frame(0, [Cue(0, 0, "TEXTLESS", y=0.5, size=0.4)], 240, 100), (120, 80))
    clean = write_clip(tmp_path / "clean.mp4", [*[slate] * 12, *pictures()])
    textless = ffmpeg("textless.mov", "-vf scale=360:204,pad=360:270:0:33 -timecode 09:59:59:13", clean)
    outputs = [word for suffix in ("json", "csv", "edl", "html") for word in ("--out", tmp_path / f"d.{suffix}")]
    done = vidtext_cli("compare", texted, textless, *outputs)
    assert done.returncode == 0 and "1 overlaid track removed, 0 left" in done.stderr
    found = json.loads((tmp_path / "d.json").read_text())
    [title] = found["removed"]
    assert (found["offset"], found["left"], len(found["leader"])) == (0.48, [], 1)
    assert (title["first_frame"], title["last_frame"]) == pytest.approx((5, 43), abs=1)
    with (tmp_path / "d.csv").open(encoding="utf-8-sig") as file:
        rows = [(row["verdict"], row["master"], row["timecode_in"][:8]) for row in csv.DictReader(file)]
    assert rows == [("leader", "textless", "09:59:59"), ("removed", "texted", "00:00:00")]
    [event] = otio.adapters.read_from_file(str(tmp_path / "d.edl"), rate=25).find_clips()
    assert (event.name, event.source_range.start_time.value) == ("texted.mp4", title["first_frame"])
    page.goto((tmp_path / "d.html").as_uri())
    left, right = (image.bounding_box() for image in page.locator(".removed img").all())
    assert left["y"] == right["y"] and left["x"] + left["width"] < right["x"]
    assert "does not have this part" in page.inner_text(".leader")


def test_a_title_that_is_still_there(texted, vidtext_cli):
    done = vidtext_cli("compare", texted, texted)
    found = json.loads(done.stdout)
    assert (done.returncode, found["removed"], len(found["left"])) == (4, [], 1)


def test_the_tail_of_a_fade(texted, scorer, tmp_path):
    found = vidtext.compare(texted, write_clip(tmp_path / "a.mp4", pictures(TAIL)), scorer=scorer)
    assert (len(found.left), found.removed) == (1, [])
    [tail] = judged(found.texted, blind(found.textless), scorer)["left"]
    assert (tail.first_frame, tail.last_frame) == pytest.approx((41, 43), abs=1)


def test_a_watermark_that_no_scan_sees_is_found_in_the_master_that_has_it(scorer, tmp_path):
    found = vidtext.compare(*(write_clip(tmp_path / f"{n}.mp4", pictures(mark=n)) for n in (0, 0.025)), scorer=scorer)
    assert (len(found.left), found.removed) == (1, [])
    clean, marked = found.texted, blind(found.textless)
    for masters, verdict, other in ((clean, marked), "left", "removed"), ((marked, clean), "removed", "left"):
        verdicts = judged(*masters, scorer)
        [mark] = verdicts[verdict]
        assert (mark.start, mark.end, verdicts[other]) == (0, 2, []) and mark.box.y0 < MARK.y < mark.box.y1


def test_another_programme(texted, vidtext_cli, ffmpeg, tmp_path):
    done = vidtext_cli("compare", texted, ffmpeg("a.mp4", "-vf vflip", texted), "--out", tmp_path / "d.json")
    assert done.returncode == 1 and "not the same programme" in done.stderr and not (tmp_path / "d.json").exists()


def test_a_master_that_is_cut_short_is_not_matched_twice(texted, ffmpeg):
    assert line_up(str(texted), str(ffmpeg("a.mp4", "-t 0.8", texted)), None).runs == [Run(0, 0.8, 0)]


def test_a_break_of_another_length():
    def outline(*parts):
        frames = (vidtext.Frame.from_rgb(pixels, n, n / 25, 0.04) for n, pixels in enumerate(np.concatenate(parts)))
        return Outline(frames, [WHOLE])

    first, second = np.random.default_rng(0).integers(0, 255, (2, 60, 9, 16, 3), np.uint8)
    black = np.zeros_like(first)
    runs = aligned(outline(first, black[:5], second), outline(black[:3], first, black[:20], second), 0.04).runs
    assert [run.offset for run in runs] == [0.12, 0.72]
    assert runs[1] == Run(pytest.approx(2.5, abs=0.11), 5, 0.72)
