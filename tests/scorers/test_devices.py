"""Choosing a device. Where a test needs a GPU that misbehaves, the CPU plays it."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import vidtext
from vidtext.networks.export import onnx_file
from vidtext.networks.model_file import read_model
from vidtext.networks.papers import METHODS
from vidtext.networks.papers.coder import Coder
from vidtext.scorers import cuda, devices, trial
from vidtext.scorers.cuda import CALLS_BEFORE_A_GRAPH, Program, TorchScorer
from vidtext.sources.nvdec import Credit


@pytest.fixture
def gpu(monkeypatch):
    """Installs one GPU, whose answers are the CPU's after `spoil`."""

    def install(spoil):
        class Played(TorchScorer):
            def __init__(self, model, device):
                super().__init__(model, "cpu")
                self.device = device

            def outputs(self, part, pictures):
                return [found if self.device == "cpu" else spoil(found) for found in super().outputs(part, pictures)]

        monkeypatch.setattr(devices, "driver_sees_gpu", lambda: True)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
        monkeypatch.setattr(trial, "TorchScorer", Played)

    return install


def raising(error):
    def spoil(_):
        raise error

    return spoil


def changing(name, change):
    return lambda found: found | ({name: change(found[name])} if name in found else {})


def test_a_gpu_that_gives_the_cpus_answer_is_chosen(gpu, caplog):
    gpu(changing("blocks", lambda blocks: blocks + 0.01))
    assert [devices.choose_device(wanted) for wanted in ("auto", "cuda", "cpu")] == ["cuda:0", "cuda:0", "cpu"]
    assert not caplog.messages
    with pytest.raises(vidtext.UsageError, match="sees 1 CUDA devices"):
        devices.choose_device("cuda:1")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (raising(RuntimeError("CUDA error: no kernel image is available\nFor debugging")), "no kernel image"),
        (raising(torch.cuda.DeferredCudaCallError("the driver is too old")), "too old"),
        (raising(torch.OutOfMemoryError("CUDA out of memory")), "out of memory"),
        (changing("text_map", lambda found: found * np.nan), "not the CPU's"),
        *(
            (changing(name, constant), "not the CPU's")
            for name in ("blocks", "overlay_map", "writing", "letters")
            for constant in (np.zeros_like, np.ones_like)
        ),
    ],
)
def test_auto_falls_back_from_a_faulty_gpu_and_a_named_one_is_an_error(gpu, caplog, spoil, cause):
    gpu(spoil)
    assert vidtext.open_scorer().device == "cpu"
    [said] = caplog.messages
    assert "using the CPU" in said and cause in said and "\n" not in said
    with pytest.raises(vidtext.UsageError, match=f"cuda was asked for.*{cause}"):
        vidtext.open_scorer(device="cuda")


def test_a_gpu_without_torch_earns_a_hint(monkeypatch, caplog):
    monkeypatch.setattr(devices, "driver_sees_gpu", lambda: True)
    monkeypatch.setitem(sys.modules, "torch", None)
    assert devices.choose_device("auto") == "cpu"
    assert len(caplog.messages) == 1 and "[cuda]" in caplog.messages[0]


@pytest.mark.gpu
def test_half_precision_passes_the_trial_with_room_to_spare():
    model = read_model()
    answers = trial.answers_of(TorchScorer(model, "cuda:0"))
    assert np.abs(answers - trial.answers_of(TorchScorer(model, "cpu"))).max() < trial.TOLERANCE / 3


def test_models_that_need_the_cpu_get_it_beside_a_sound_gpu(gpu, tmp_path, clip):
    gpu(lambda found: found)
    assert set(devices.SVM_ARCHS) == {arch for arch, method in METHODS.items() if issubclass(method, Coder)}
    assert devices.choose_device("auto", replace(read_model(), arch="llc")) == "cpu"
    (onnx := tmp_path / "graph.onnx").write_bytes(onnx_file(read_model()))
    assert [row.status for row in vidtext.scan_many(clip, tmp_path / "out", model=onnx)] == ["complete"]
    with pytest.raises(vidtext.UsageError, match="an ONNX model scores on the CPU only"):
        vidtext.scan_many(clip, tmp_path / "out", model=onnx, device="cuda")


def test_a_capture_holds_the_process_wide_lock_and_follows_a_warm_up_on_its_thread(monkeypatch):
    steps, stream = [], SimpleNamespace(wait_stream=lambda _: None)

    def note(step):
        steps.append((step, threading.get_ident(), cuda.recording.locked()))
        return []

    @contextmanager
    def capture(*_, **__):
        note("capture")
        yield

    played = {"graph": capture, "stream": nullcontext, "current_stream": lambda: None}
    for name, part in (played | {"CUDAGraph": lambda: SimpleNamespace(replay=lambda: None)}).items():
        monkeypatch.setattr(torch.cuda, name, part)
    program = Program(lambda _: note("compute"), None, stream)
    for _ in range(CALLS_BEFORE_A_GRAPH):
        program([torch.zeros(1)])
    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(threading.get_ident).result()
        pool.submit(program, [torch.zeros(1)]).result()
    assert steps[CALLS_BEFORE_A_GRAPH:] == [(step, other, True) for step in ("compute", "capture", "compute")]


@pytest.mark.gpu
def test_scorers_record_their_graphs_together_on_new_threads():
    picture, scorers = trial.trial_picture(360), [TorchScorer(read_model(), "cuda:0") for _ in range(4)]
    for scorer in scorers * CALLS_BEFORE_A_GRAPH:
        [before] = scorer.run([picture])
    with ThreadPoolExecutor(len(scorers)) as pool:
        for [after] in pool.map(lambda scorer: scorer.run([picture]), scorers):
            assert np.abs(after.blocks - before.blocks).max() < 0.01


@pytest.mark.parametrize(
    ("formats", "name"),
    [("cuda cuda", "h264 on NVDEC"), ("yuv444p yuv444p", "h264"), ("cuda yuv444p cuda", "h264 partly on NVDEC")],
)
def test_nvdec_gets_credit_only_for_the_frames_it_decoded(formats, name):
    credit = Credit(codec := SimpleNamespace(name="h264", is_hwaccel=True))
    for layout in formats.split():
        codec.pix_fmt = layout
        said = credit.after_frame()
    assert said == name
