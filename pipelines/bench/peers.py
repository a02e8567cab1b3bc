"""What vidtext is measured against: `peers.py bare|encode|detector|ocr VIDEO...`. Each loads only what it needs."""

import os
import sys
import tempfile
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import av

os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"


def frames_of(video: str) -> Iterator[av.VideoFrame]:
    with av.open(video) as container:
        container.streams.video[0].cctx.thread_type = "AUTO"
        yield from container.decode(video=0)


def detector_graph(width: int, height: int):
    import openvino as ov

    small = Path(find_spec("rapidocr").origin).parent / "models" / "PP-OCRv6_det_small.onnx"
    graph = ov.Core().read_model(os.environ.get("PEER_DETECTOR", small))
    graph.reshape([1, 3, height, width])
    steps = ov.preprocess.PrePostProcessor(graph)
    steps.input().tensor().set_element_type(ov.Type.u8).set_layout(ov.Layout("NHWC"))
    steps.input().model().set_layout(ov.Layout("NCHW"))
    steps.input().preprocess().convert_element_type(ov.Type.f32).mean(127.5).scale(127.5)
    return steps.build()


def bare(videos: list[str]) -> None:
    for video in videos:
        for _ in frames_of(video):
            pass


def encode(videos: list[str]) -> None:
    """With the encoder and the settings of a redacted copy."""
    for video in videos:
        with tempfile.TemporaryFile() as file, av.open(file, "w", "mp4") as out, av.open(video) as source:
            like = source.streams.video[0]
            stream = out.add_stream("libx264", like.guessed_rate, {"crf": "18"})
            stream.cctx.width, stream.cctx.height, stream.cctx.pix_fmt = (
                like.cctx.width,
                like.cctx.height,
                like.cctx.pix_fmt,
            )
            stream.cctx.thread_type = "AUTO"
            for frame in frames_of(video):
                frame.pict_type = 0
                out.mux(stream.encode(frame))
            out.mux(stream.encode())


def detector(videos: list[str]) -> None:
    """Cosmos-Curate's recipe: 640 px, every third frame. On all cores, in the processor's fastest precision, beside
    the decoder, and spared the making of boxes."""
    import openvino as ov

    @cache
    def queue_for(width: int, height: int):
        hint = {"PERFORMANCE_HINT": "THROUGHPUT"}
        return ov.AsyncInferQueue(ov.Core().compile_model(detector_graph(width, height), "CPU", hint))

    for video in videos:
        scaler = av.video.reformatter.VideoReformatter()
        for number, frame in enumerate(frames_of(video)):
            if not number:
                size = [32 * round(20 * side / max(frame.width, frame.height)) for side in (frame.width, frame.height)]
                queue = queue_for(*size)
            if number % 3 == 0:
                queue.start_async(scaler.reformat(frame, *size, "bgr24").to_ndarray()[None])
        queue.wait_all()


def read_twice_a_second(videos: list[str], band: tuple[float, float] = (0, 1)) -> Iterator[tuple[float, Any]]:
    """RapidOCR whole, on OpenVINO, beside the decoder."""
    from threading import Event

    from rapidocr import EngineType, RapidOCR

    from vidtext.sources.prefetch import prefetch

    def due(video: str) -> Iterator[tuple[float, object]]:
        due_s = 0
        for frame in frames_of(video):
            if frame.time >= due_s:
                due_s, (top, bottom) = frame.time + 0.499, (round(edge * frame.height) for edge in band)
                yield frame.time, frame.to_ndarray(format="bgr24")[top:bottom]

    options = {f"{part}.engine_type": EngineType.OPENVINO for part in ("Det", "Rec")} | {"Global.use_cls": False}
    if band != (0, 1):  # or it would enlarge the band until that had 736 rows
        options |= {"Det.limit_side_len": 32, "Global.use_vertical_padding": False}
    read = RapidOCR(params=options)
    for video in videos:
        yield from ((time_s, read(pixels)) for time_s, pixels in prefetch(due(video), Event()))


def ocr(videos: list[str]) -> None:
    for _ in read_twice_a_second(videos):
        pass


def subtitles(words: list[str]) -> None:
    """`VIDEO OUT TOP BOTTOM`. Readings in a row that are alike are one cue, with the surest one's words."""
    from difflib import SequenceMatcher

    import pysubs2

    video, out, top, bottom = words
    cues, best = pysubs2.SSAFile(), 0.0
    for time_s, found in read_twice_a_second([video], (float(top), float(bottom))):
        if text := r"\N".join(getattr(found, "txts", None) or ()):
            start_ms, score = max(0, round(1000 * time_s) - 250), min(found.scores)
            if not (
                cues and cues[-1].end > start_ms - 250 and SequenceMatcher(None, cues[-1].text, text).ratio() > 0.8
            ):
                cues.append(pysubs2.SSAEvent(start_ms))
                best = 0
            cues[-1].end = round(1000 * time_s) + 250
            cues[-1].text, best = (text, score) if score > best else (cues[-1].text, best)
    cues.save(out)


if __name__ == "__main__":
    {"bare": bare, "encode": encode, "detector": detector, "ocr": ocr, "subtitles": subtitles}[sys.argv[1]](
        sys.argv[2:]
    )
