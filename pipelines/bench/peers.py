"""What vidtext is measured against: `peers.py bare|encode|detector|ocr VIDEO...`. Each loads only what it needs."""

import os
import sys
import tempfile
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path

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


def ocr(videos: list[str]) -> None:
    """RapidOCR whole, on OpenVINO, twice a second, beside the decoder."""
    from threading import Event

    from rapidocr import EngineType, RapidOCR

    from vidtext.sources.prefetch import prefetch

    def due(video: str) -> Iterator[object]:
        due_s = 0
        for frame in frames_of(video):
            if frame.time >= due_s:
                due_s = frame.time + 0.499
                yield frame.to_ndarray(format="bgr24")

    engines = {f"{part}.engine_type": EngineType.OPENVINO for part in ("Det", "Rec")}
    read = RapidOCR(params=engines | {"Global.use_cls": False})
    for video in videos:
        for pixels in prefetch(due(video), Event()):
            read(pixels)


if __name__ == "__main__":
    {"bare": bare, "encode": encode, "detector": detector, "ocr": ocr}[sys.argv[1]](sys.argv[2:])
