"""One scored frame, beside RapidOCR's detector. Each side gets 640-pixel RGB and one thread."""

import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from statistics import median

from pipelines.bench.clips import Bench
from pipelines.bench.measuring import heading, row


def networks(bench: Bench) -> None:
    with ProcessPoolExecutor(1, get_context("spawn")) as apart:  # a child's peak memory starts at its parent's
        times_ms = apart.submit(time_networks, str(bench.clip(360, 10)), bench.device).result()
    heading("Network", "ms a frame", "Frames a second")
    for name, time_ms in times_ms.items():
        row(name, time_ms, round(1000 / time_ms))


def time_networks(video: str, device: str) -> dict[str, float]:
    from pipelines.bench.peers import detector_graph, frames_of
    from vidtext import open_scorer
    from vidtext.core.records.frames import ArrayPicture
    from vidtext.scorers.cpu import ov

    samples = [frame.to_ndarray(format="rgb24") for frame in frames_of(video)][:: 16 if device == "cpu" else 1]
    scorer, core, pictures = open_scorer(device=device), ov.Core(), list(map(ArrayPicture, samples))
    jobs = {
        f"vidtext on {device}, the network alone": (lambda: scorer.run(samples), len(samples)),
        f"vidtext on {device}, first stage": (lambda: scorer.score(pictures), len(samples)),
    }
    for precision in dict.fromkeys([core.get_property("CPU", "INFERENCE_PRECISION_HINT"), ov.Type.f32]):
        config = {"INFERENCE_NUM_THREADS": 1, "INFERENCE_PRECISION_HINT": precision}
        run = core.compile_model(detector_graph(640, 352), "CPU", config)
        jobs[f"RapidOCR's detector in {precision.get_type_name()}"] = (lambda run=run: run(samples[0][None, :352]), 1)
    times_ms: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(50):
        for name, (job, frames) in jobs.items():
            started = time.perf_counter()
            job()
            times_ms[name].append(1000 * (time.perf_counter() - started) / frames)
    return {name: median(times) for name, times in times_ms.items()}
