"""Scans many videos into one folder, and goes on from where an earlier run stopped."""

import logging
import os
import tempfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from threading import Event as Signal

import loky

from vidtext.batch.folder import Folder
from vidtext.batch.inputs import Inputs
from vidtext.batch.job import Outcome, Plan
from vidtext.batch.ledger import STILLS
from vidtext.batch.parquet import Tracks
from vidtext.batch.summary import Row, Summaries
from vidtext.batch.workers import LocalWorker, Worker, outcomes
from vidtext.core.records.settings import Settings, Window
from vidtext.errors import UsageError
from vidtext.exporting.outputs import Outputs
from vidtext.extras import check_extra
from vidtext.networks.model_file import read_model
from vidtext.scorers.devices import choose_device, gpu_number

log = logging.getLogger(__name__)

Location = str | os.PathLike[str]

DEADLINE_S = 120
MOST_WORKERS_ON_A_GPU = 8  # unless they share a scorer, each holds a CUDA context of its own
THREADS_BESIDE_A_GPU = 2  # to decode for it
SPOOLED_FROM_BYTES = 2**26


def scan_many(
    inputs: Location | Iterable[Location],
    out_dir: Location,
    settings: Settings | None = None,
    *,
    formats: Sequence[str] = (),
    stills: bool = False,
    masks: Location | None = None,
    mask_video: bool = False,
    style: Outputs | None = None,
    parquet: bool = False,
    start: float = 0,
    end: float | None = None,
    fast: bool = False,
    stream: int | None = None,
    every_stream: bool = False,
    model: Location | None = None,
    device: str = "auto",
    nvdec: bool = False,
    workers: int | None = None,
    deadline: float = DEADLINE_S,
    ray: str | None = None,
    gpus: float = 0,
    progress: Callable[[Outcome, int], None] | None = None,
    stop: Signal | None = None,
) -> list[Row]:
    """Scan files, folders, globs and lists of paths. Returns the rows of `summary.csv`, in the order of the inputs.

    formats: the suffixes to write beside each JSON. `style` has the options for them, such as `Outputs(ocr=True)`.
    masks: a folder, or `out_dir` itself, for each video's masks. With `mask_video` they are one file.
    deadline: the seconds without progress after which a worker is taken to have hung.
    ray: a cluster's address, `auto` or `local`. `gpus` is the share of a GPU that each of its workers gets.
    progress: called with each video's `Outcome`, and the number of videos in all.
    stop: set it to end early. The rows are then only those that were finished.
    """
    settings, window = settings or Settings(), Window(start, end, fast, stream, every_stream)
    window.check(settings)
    outputs = replace(style or Outputs(), paths=suffixes_of(formats), stills=STILLS if stills else None, masks=None)
    settings = outputs.settings_for(settings, window)
    if mask_video and not masks:
        raise UsageError("--mask-video needs --masks, to say where")
    if not deadline >= 1 or (workers is not None and workers < 1) or not 0 <= gpus <= 1:
        raise UsageError("the deadline and the workers are 1 or more, and a worker's share of a GPU is from 0 to 1")
    if bool(gpus) != bool(ray and device.startswith("cuda")) and not (ray and device == "auto"):
        raise UsageError("on Ray, and only there, CUDA needs a share of a GPU for each worker, such as --gpus 0.25")
    replace(outputs, paths=[f"video{suffix}" for suffix in outputs.paths]).check_formats()
    for wanted, extra, module in (parquet, "parquet", "pyarrow"), (ray, "ray", "ray"):
        if wanted:
            check_extra(extra, module)
    model_path = os.path.abspath(model) if model else None
    model_file = read_model(model_path)
    if gpus:  # Ray gives each worker a GPU, which only that worker can try
        device = device.partition(":")[0]
    elif choose_device("cpu" if ray and device == "auto" else device, model_file) == "cpu":
        device = "cpu"  # otherwise `auto` stays, for a worker that finds the GPU full
    if nvdec and not ray:
        from vidtext.sources.nvdec import open_gpu

        open_gpu(gpu_number(device))
    found = Inputs(os.fspath(given) for given in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs))
    (folder := Folder(os.fspath(out_dir))).claim(found.videos, found.folders)
    plan = Plan(folder, settings, window, outputs, model_path, model_file.info.sha256, device, nvdec, deadline)
    plan = replace(plan, lists_tracks=parquet or ".html" in outputs.paths)
    if masks:
        (mask_folder := Folder(os.fspath(masks))).claim(found.videos, found.folders)
        plan = replace(plan, masks=mask_folder, mask_video=mask_video)
    rows: dict[int, Row] = {}
    summaries = Summaries(folder)
    with folder.working(), tempfile.SpooledTemporaryFile(SPOOLED_FROM_BYTES) as spool:
        tracks = Tracks(spool)
        summaries.save()
        with ExitStack() as stack:
            if plan.masks and plan.masks.location != folder.location:
                stack.enter_context(plan.masks.working())
            new_worker, count = staff(plan, len(found.videos), workers, ray, gpus, stack)
            finishing = outcomes(found.videos, new_worker, count, deadline, stop or Signal())
            for number, outcome in stack.enter_context(closing(finishing)):
                rows[number] = outcome.row
                tracks.add(number, outcome.tracks)
                tell_kept(outcome.kept)
                if progress:
                    progress(outcome, len(found.videos))
        ordered = [rows[number] for number in sorted(rows)]
        tell_kept(
            summaries.write(ordered, tracks, len(ordered) == len(found.videos), parquet, ".html" in outputs.paths)
        )
    return ordered


def suffixes_of(formats: Iterable[str]) -> list[str]:
    names = (name.rpartition(".")[2].strip().lower() for given in formats for name in given.split(","))
    return sorted({f".{name}" for name in names} - {".json"})


def tell_kept(names: Iterable[str]) -> None:
    for name in names:
        log.warning("%s may have been edited, so it is kept, and the new one beside it has .new in its name", name)


def staff(
    plan: Plan, videos: int, workers: int | None, ray: str | None, gpus: float, stack: ExitStack
) -> tuple[Callable[[], Worker], int]:
    """How to make a worker, and how many. Locally, the cores that they leave over become their threads."""
    if ray:
        from vidtext.batch.cluster import Cluster, connected

        plan = replace(plan, threads=THREADS_BESIDE_A_GPU if gpus else 1)
        cluster = Cluster(stack.enter_context(connected(ray)), plan, gpus)
        return cluster.new_worker, min(videos, workers or cluster.room)
    cores = loky.cpu_count()  # which heeds a container's quota
    count = min(videos, workers or (min(cores, MOST_WORKERS_ON_A_GPU) if plan.device == "auto" else cores))
    if plan.device.startswith("cuda"):
        from vidtext.scorers.cuda import TorchScorer
        from vidtext.scorers.sharing import lending

        shared = TorchScorer(read_model(plan.model), f"cuda:{gpu_number(plan.device)}")
        plan = replace(plan, scorer=stack.enter_context(lending(shared)))
    return partial(LocalWorker, replace(plan, threads=max(1, cores // count))), count
