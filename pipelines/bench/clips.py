"""The benchmark's inputs. Each is ten drawn seconds with film grain, repeated."""

import shlex
import subprocess
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path

LOOP_S = 10
LINES = (
    "We set out before the sun was up.",
    "Nobody had brought a map.",
    "The fog lifted by noon.",
    "Then came the rain.",
)
SUBTITLE_FRAMES = [(13 + 61 * n, 62 + 61 * n) for n in range(4)]  # at every phase of the sampler's stride
MEGABITS = {360: 0.8, 720: 2.5, 1080: 5, 2160: 15}
ENCODERS = {
    "H.264": "-c:v libx264 -preset veryfast",
    "HEVC": "-c:v libx265 -preset ultrafast -x265-params log-level=0",
    "AV1": "-c:v libsvtav1 -preset 12",
    "camera": "-c:v libx264 -preset veryfast -bf 0",  # cameras send no B-frames
}


def ffmpeg(*words: str | Path) -> None:
    subprocess.run(["ffmpeg", "-v", "error", "-nostdin", "-y", *words], check=True, stderr=subprocess.DEVNULL)


def draw(path: Path, content: str) -> None:
    from samples.make import Cue, draw_frame, write_clip

    ticker = "   ".join(LINES)
    cues = {
        "no text": [],
        "subtitles": [Cue(*frames, line) for frames, line in zip(SUBTITLE_FRAMES, LINES, strict=True)],
        "ticker": [Cue(n, n, ticker, x=1 - n / 250, y=0.92, size=0.06) for n in range(250)],
    }[content]
    write_clip(path, (draw_frame(number, cues, 1280, 720) for number in range(25 * LOOP_S)))


@dataclass
class Bench:
    clips: Path
    scratch: Path
    videos: list[Path]
    device: str
    count: int

    def clip(self, height: int, seconds: int, content: str = "subtitles", codec: str = "H.264") -> Path:
        self.clips.mkdir(parents=True, exist_ok=True)
        drawn, once = self.clips / f"{content}.mp4", self.clips / f"{height}p {codec}, {content}.mp4"
        if not drawn.exists():  # elsewhere, because a child's peak memory starts at its parent's
            (artist := get_context("spawn").Process(target=draw, args=(drawn, content))).start()
            artist.join()
        if not once.exists():
            options = f"-vf scale=-2:{height},noise=alls=6:allf=t {ENCODERS[codec]} -g 50 -b:v {MEGABITS[height]}M"
            ffmpeg("-i", drawn, *shlex.split(options), once)
        if not (path := once.with_stem(f"{once.stem}, {seconds} s")).exists():
            ffmpeg("-stream_loop", str((seconds - 1) // LOOP_S), "-i", once, "-t", str(seconds), "-c", "copy", path)
        return path
