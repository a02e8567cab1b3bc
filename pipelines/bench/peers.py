"""What vidtext is measured against: `peers.py bare|detector|ocr VIDEO...`. Each loads only what it needs."""

import os
import sys
from collections.abc import Iterator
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

    graph = ov.Core().read_model(Path(find_spec("rapidocr").origin).parent / "models" / "PP-OCRv6_det_small.onnx")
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


def detector(videos: list[str]) -> None:
    """Cosmos-Curate's recipe: 640 px, every third frame. On all cores, in the processor's fastest precision, beside
    the decoder, and spared the making of boxes."""
    import openvino as ov

    for video in videos:
        scaler = av.video.reformatter.VideoReformatter()
        for number, frame in enumerate(frames_of(video)):
            if not number:
                size = [32 * round(20 * side / max(frame.width, frame.height)) for side in (frame.width, frame.height)]
                compiled = ov.Core().compile_model(detector_graph(*size), "CPU", {"PERFORMANCE_HINT": "THROUGHPUT"})
                queue = ov.AsyncInferQueue(compiled)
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
    {"bare": bare, "detector": detector, "ocr": ocr}[sys.argv[1]](sys.argv[2:])
