"""The benchmark's inputs: real videos, and ten drawn seconds with known subtitles. Each is repeated to its length."""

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
MEGABITS = {360: 0.8, 720: 2.5, 1080: 5}
ENCODERS = {
    "H.264": "-c:v libx264 -preset veryfast",
    "camera": "-c:v libx264 -preset veryfast -bf 0",  # cameras send no B-frames
}


def ffmpeg(*words: str | Path) -> None:
    subprocess.run(["ffmpeg", "-v", "error", "-nostdin", "-y", *words], check=True, stderr=subprocess.DEVNULL)


def draw(path: Path, content: str) -> None:
    from samples.make import Cue, draw_frame, write_clip

    cues = [Cue(*frames, line) for frames, line in zip(SUBTITLE_FRAMES, LINES, strict=True)]
    if content == "channel":  # a clock, a logo that is away for 3 s, and a slate
        cues += [Cue(25 * n, 25 * n + 24, f"10:41:0{n}", 0.1, 0.08, 0.05) for n in range(LOOP_S)]
        cues += [Cue(0, 174, "HILL TV", 0.9, 0.08, 0.06), Cue(190, 239, "MEDIA OFFLINE", y=0.4, size=0.12)]
    shown = cues if content in ("subtitles", "channel") else []
    write_clip(path, (draw_frame(number, shown, 1280, 720) for number in range(25 * LOOP_S)))


@dataclass
class Bench:
    clips: Path
    scratch: Path
    videos: list[Path]
    device: str
    count: int
    longest_s: int = 600
    rounds: int = 3

    def footage(self, seconds: int) -> list[Path]:
        """The real videos, or else a made one. Grain makes that dear to decode, which flatters a scan."""
        seconds = min(seconds, self.longest_s)
        return [self._repeated(video, seconds) for video in self.videos] or [self.clip(1080, seconds)]

    def clip(self, height: int, seconds: int, content: str = "subtitles", codec: str = "H.264") -> Path:
        self.clips.mkdir(parents=True, exist_ok=True)
        drawn, once = self.clips / f"{content}.mp4", self.clips / f"{height}p {codec}, {content}.mp4"
        if not drawn.exists():  # elsewhere, because a child's peak memory starts at its parent's
            (artist := get_context("spawn").Process(target=draw, args=(drawn, content))).start()
            artist.join()
        if not once.exists():
            options = f"-vf scale=-2:{height},noise=alls=6:allf=t {ENCODERS[codec]} -g 50 -b:v {MEGABITS[height]}M"
            ffmpeg("-i", drawn, *shlex.split(options), once)
        return self._repeated(once, seconds)

    def as_camera(self, video: Path, seconds: int) -> Path:
        self.clips.mkdir(parents=True, exist_ok=True)
        if not (once := self.clips / f"{video.stem} as a camera.mp4").exists():
            options = f"-an -vf scale=-2:720,fps=25 {ENCODERS['camera']} -g 50 -b:v {MEGABITS[720]}M -t {seconds}"
            ffmpeg("-i", video, *shlex.split(options), once)
        return self._repeated(once, seconds)

    def _repeated(self, video: Path, seconds: int) -> Path:
        """Not encoded again, so that it costs what the published file does to decode."""
        self.clips.mkdir(parents=True, exist_ok=True)
        if not (path := self.clips / f"{video.stem}, {seconds} s{video.suffix}").exists():
            ffmpeg("-stream_loop", "-1", "-i", video, "-t", str(seconds), "-map", "0:v:0", "-c", "copy", path)
        return path
