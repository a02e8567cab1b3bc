"""Workers as Ray actors. They are sent paths, and read and write the files themselves."""

import logging
import math
import os
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any

from vidtext.batch.job import Outcome, Plan, Scanner
from vidtext.errors import UsageError, VidtextError

QUIET = {"logging_level": logging.ERROR, "log_to_driver": False}
# Ray would listen on every interface, and ask cloud metadata services where it is even with its statistics off.
PRIVATE = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
DEAD_END = {
    "http_proxy": "http://127.0.0.1:0",
    "no_proxy": "127.0.0.1",
}  # a cloud machine's no_proxy would let it through


class Cluster:
    """Gives each worker `plan.threads` CPUs and a share of a GPU."""

    def __init__(self, ray: Any, plan: Plan, gpus: float) -> None:
        has = ray.cluster_resources()
        if gpus and not has.get("GPU"):
            raise UsageError("the Ray cluster has no GPU")
        self.room = max(1, int(min(has.get("CPU", 0) / plan.threads, has["GPU"] / gpus if gpus else math.inf)))
        self._ray, self._plan = ray, plan
        self._actors = ray.remote(Scanner).options(num_cpus=plan.threads, num_gpus=gpus, scheduling_strategy="SPREAD")

    def new_worker(self) -> RayWorker:
        return RayWorker(self._ray, self._actors.remote(self._plan))


class RayWorker:
    def __init__(self, ray: Any, actor: Any) -> None:
        self._ray, self._actor = ray, actor

    def ready(self) -> Future[Any]:
        return self._call("__ray_ready__")

    def take(self, video: str) -> Future[Outcome | VidtextError]:
        return self._call("take", video)

    def kill(self) -> None:
        self._ray.kill(self._actor)

    def _call(self, method: str, *arguments: str) -> Future[Any]:
        future: Future[Any] = getattr(self._actor, method).remote(*arguments).future()
        return future


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """Gives the `ray` module. A caller's own connection is used, and left open."""
    users_proxy = {name: os.environ.get(name, os.environ.get(name.upper(), "")) for name in DEAD_END}
    local = {"include_dashboard": False, "runtime_env": {"env_vars": users_proxy}} if address == "local" else {}
    with environment_with(PRIVATE | DEAD_END if local else {}):
        import ray  # which reads the variables

        if own := not ray.is_initialized():
            try:
                ray.init(address, **QUIET, **local)
            except (ConnectionError, RuntimeError, ValueError) as error:
                raise UsageError(f"Ray at {address}: {str(error).splitlines()[0]}") from None
    try:
        yield ray
    finally:
        if own:
            ray.shutdown()


@contextmanager
def environment_with(variables: Mapping[str, str]) -> Iterator[None]:
    """Ray's processes inherit it. What Ray itself sets meanwhile is undone too."""
    before = dict(os.environ)
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before)
