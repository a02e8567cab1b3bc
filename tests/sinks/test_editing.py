"""What editors and archives read: edit lists, OpenTimelineIO and MMIF."""

import csv
import re
from dataclasses import replace

import opentimelineio as otio
import pytest
from mmif import AnnotationTypes, DocumentTypes, Mmif

import vidtext
from tests.clips import FRAMES


@pytest.fixture
def worded(scanned):
    tracks = [replace(scanned.tracks[0], text='Jane "Doe"\n字', kind="caption"), replace(scanned.tracks[1], kind=None)]
    return replace(scanned, source=replace(scanned.source, timecode="10:00:00:00"), tracks=tracks, unread=[(1.6, 2.0)])


def written(result, path, **options):
    vidtext.export(result, vidtext.Outputs([path], **options))
    return path.read_text("utf-8-sig")


def frames_in(text):
    ranges = [clip.source_range for clip in otio.adapters.read_from_string(text, "cmx_3600", rate=25).find_clips()]
    return [(span.start_time.value, span.end_time_inclusive().value) for span in ranges]


def test_handles_stay_within_the_video_and_overlapping_events_merge(scanned, tmp_path):
    assert frames_in(written(scanned, tmp_path / "a.edl", handles=10)) == [(0, 31), (69, 99)]
    assert frames_in(written(scanned, tmp_path / "a.edl", handles=28, merge_events=True)) == [(0, 49), (51, 99)]
    merged = written(scanned, tmp_path / "a.edl", handles=29, merge_events=True)
    assert frames_in(merged) == [(0, 99)] and re.findall(r"TEXT (\d)", merged) == ["1", "2"]


def test_events_reach_the_cuts_of_their_shots(ffmpeg, scorer, tmp_path):
    video = ffmpeg("a.mp4", "-vf \"eq=brightness=0.15:enable='between(n,40,69)'\" -preset ultrafast")
    text = written(vidtext.scan(video, scorer=scorer), tmp_path / "a.edl", to_cuts=True, handles=2)
    assert frames_in(text) == [(0, 41), (68, 99)]


def test_more_events_than_three_digits_can_number(scanned, tmp_path):
    tracks = [replace(scanned.tracks[0], id=n, start=n, end=n + 0.4) for n in range(1002)]
    text = written(replace(scanned, tracks=tracks), tmp_path / "a.edl")
    assert frames_in(text) == [(25 * n, 25 * n + 9) for n in range(1002)]
    assert re.findall(r"(?m)^(\d+)  AX", text)[997:] == ["998", "999", "001", "002", "003"]


def test_a_spreadsheet_has_kinds_and_timecodes_in_its_last_columns(worded, tmp_path):
    rows = list(csv.reader(written(worded, tmp_path / "a.csv").splitlines(keepends=True)))
    assert [row[14:17] for row in rows] == [
        ["kind", "timecode_in", "timecode_out"],
        ["caption", "10:00:00:08", "10:00:00:22"],
        ["", "10:00:03:04", "10:00:03:19"],
        ["", "10:00:01:15", "10:00:02:00"],
    ]


def test_opentimelineio(worded, clip, tmp_path):
    [shown] = otio.adapters.read_from_string(written(worded, tmp_path / "a.otio")).find_clips()
    assert (shown.media_reference.target_url, shown.duration().value) == (clip.as_uri(), 100)
    assert [
        (m.name, m.marked_range.start_time.to_timecode(), m.marked_range.duration.value) for m in shown.markers
    ] == [
        ('TEXT 1 (caption): Jane "Doe" 字', "10:00:00:08", 14),
        ("TEXT 2", "10:00:03:04", 15),
        ("UNREAD: may hold text", "10:00:01:15", 10),
    ]
    fields = shown.markers[0].metadata["vidtext"]
    assert (fields["first_frame"], list(fields["box"])) == (FRAMES[0][0], list(worded.tracks[0].box))


def test_mmif(worded, clip, tmp_path):
    file, track = Mmif(written(worded, tmp_path / "a.mmif"), validate=True), worded.tracks[0]
    assert file.get_document_location(DocumentTypes.VideoDocument) == clip.as_uri()
    [view] = file.views
    frames = list(view.get_annotations(AnnotationTypes.TimeFrame))
    spans = [(frame.get_property("label"), file.get_start(frame), file.get_end(frame)) for frame in frames]
    assert spans == [("caption", 320, 880), ("text", 3160, 3760), ("unread", 1600, 2000)]
    [words] = view.get_documents()
    aligned = {other.at_type.shortname: other for other in words.get_all_aligned()}
    assert words.text_value == track.text and aligned["TimeFrame"].id == frames[0].id
    in_pixels = track.box.scaled(worded.source.width, worded.source.height)
    assert sum(aligned["BoundingBox"].get_property("coordinates"), []) == pytest.approx(in_pixels, abs=3)  # noqa: RUF017
