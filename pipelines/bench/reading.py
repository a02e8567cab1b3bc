"""Subtitles to a subtitle file, beside RapidOCR twice a second on the subtitles' band.

The first VIDEO without answers is the footage under ten minutes of made subtitles. Each VIDEO with answers beside it,
in the form that `pipelines/broadcast/make.py` describes, is read as it is.
"""

import json
import unicodedata
from pathlib import Path
from random import Random
from typing import NamedTuple

import pysubs2

from pipelines.bench.clips import MEGABITS, Bench, ffmpeg
from pipelines.bench.measuring import Command, heading, in_turn, measure, peer, row, vidtext

LOOP_S, BAND, BAND_MARGIN = 60, (0.75, 1), 0.03


class Clip(NamedTuple):
    video: Path
    cues: list[pysubs2.SSAEvent]
    band: tuple[float, float]  # top and bottom


def subtitled(bench: Bench, footage: Path, seconds: int) -> Clip:
    """A film's pace: a cue every three seconds, and two rows in two of every five."""
    from pipelines.broadcast.words import Language

    rng, script, loop_s = Random(0), pysubs2.SSAFile(), min(seconds, LOOP_S)
    english = Language(rng, "en_US")
    for start_ms in range(200, 1000 * (loop_s - 2), 3000):
        rows = [english.speech(rng.randint(15, 38)) for _ in range(rng.choice([1, 1, 1, 2, 2]))]
        script.append(pysubs2.SSAEvent(start_ms, start_ms + rng.randint(1600, 2700), r"\N".join(rows)))
    script.save(words := bench.scratch / "words.srt")
    once, video = (bench.clips / f"{footage.stem}, subtitled, {length_s} s.mp4" for length_s in (loop_s, seconds))
    if not once.exists():
        bench.clips.mkdir(parents=True, exist_ok=True)
        options = f"-vf scale=1920:1080,fps=25,subtitles={words} -an -preset veryfast -b:v {MEGABITS[1080]}M"
        ffmpeg("-stream_loop", "-1", "-i", footage, "-t", str(loop_s), *options.split(), once)
    if not video.exists():
        ffmpeg("-stream_loop", str(seconds // loop_s - 1), "-i", once, "-c", "copy", video)
    shifts = range(0, 1000 * seconds, 1000 * loop_s)
    return Clip(video, [pysubs2.SSAEvent(c.start + ms, c.end + ms, c.text) for ms in shifts for c in script], BAND)


def labelled(video: Path) -> Clip:
    items = [
        item for item in json.loads(video.with_suffix(".json").read_bytes())["items"] if item["kind"] == "subtitle"
    ]
    cues = [pysubs2.SSAEvent(round(1000 * i["start"]), round(1000 * i["end"]), r"\N".join(i["lines"])) for i in items]
    top, bottom = min(item["box"][1] for item in items), max(item["box"][3] for item in items)
    return Clip(video, cues, (max(0, top - BAND_MARGIN), min(1, bottom + BAND_MARGIN)))


def plain(cue: pysubs2.SSAEvent) -> str:
    return " ".join(unicodedata.normalize("NFKC", cue.plaintext).replace("\u2019", "'").split())


def distance(wanted: str, got: str) -> int:
    costs = list(range(len(got) + 1))
    for done, letter in enumerate(wanted, 1):
        diagonal, costs[0] = costs[0], done
        for n, other in enumerate(got, 1):
            diagonal, costs[n] = costs[n], min(costs[n] + 1, costs[n - 1] + 1, diagonal + (letter != other))
    return costs[-1]


def faults(clips: list[Clip], files: list[Path]) -> tuple[str, str]:
    """The share of characters that are wrong or missing, and of written cues that are no subtitle, or one again."""
    wrong = letters = junk = written = 0
    for clip, file in zip(clips, files, strict=True):
        spare = list(pysubs2.load(file, format_="srt"))
        written += len(spare)
        for cue in clip.cues:
            during = [
                other for other in spare if min(other.end, cue.end) - max(other.start, cue.start) > cue.duration / 4
            ]
            costs = [distance(plain(cue), plain(other)) for other in during]
            wrong, letters = wrong + min([*costs, len(plain(cue))]), letters + len(plain(cue))
            spare = [other for other in spare if not during or other is not during[costs.index(min(costs))]]
        junk += len(spare)
    return f"{wrong / letters:.1%}", f"{junk / max(1, written):.1%}"


def reading(bench: Bench) -> None:
    seconds = bench.longest_s

    def ours(clip: Clip, out: Path, *options: str) -> Command:
        return vidtext("scan", clip.video, "--device", bench.device, "--out", out, *options)

    def theirs(clip: Clip, out: Path) -> Command:
        return [*peer("subtitles", clip.video, out), *map(str, clip.band)]

    real = [labelled(video) for video in bench.videos if video.with_suffix(".json").exists()]
    footage = [video for video in bench.videos if not video.with_suffix(".json").exists()]
    ground = (footage or [bench.clip(1080, 10, "no text")])[0]
    clip, out = subtitled(bench, ground, seconds), bench.scratch / "a.srt"
    heading(f"{seconds} s of subtitled 1080p", "Seconds", "CPU s", "Over a scan", "Characters wrong", "Junk cues")
    scan, read = in_turn(ours(clip, out), ours(clip, out, "--ocr"), rounds=1)
    row("scan", scan.seconds, scan.cpu_seconds, "", "", "")
    row("scan --ocr", read.seconds, read.cpu_seconds, read.seconds / scan.seconds, *faults([clip], [out]))
    other = measure(theirs(clip, out))
    row("RapidOCR on the band", other.seconds, other.cpu_seconds, other.seconds / scan.seconds, *faults([clip], [out]))
    loops = max(1, seconds // LOOP_S)
    whole = measure(peer("ocr", subtitled(bench, ground, seconds // loops).video))
    costs = whole.seconds, whole.cpu_seconds, whole.seconds / scan.seconds
    row(f"RapidOCR on the whole picture, {loops} times one loop", *(loops * cost for cost in costs), "", "")
    if real:
        heading(f"{len(real)} real clips, with {sum(len(c.cues) for c in real)} cues", "Characters wrong", "Junk cues")
        files = [bench.scratch / f"{number}.srt" for number in range(len(real))]
        ways = {"scan --ocr --kind subtitle": lambda *given: ours(*given, "--ocr", "--kind", "subtitle")}
        for name, command in (ways | {"RapidOCR": theirs}).items():
            for one, file in zip(real, files, strict=True):
                measure(command(one, file))
            row(name, *faults(real, files))
