"""Workers as actors on a Ray cluster."""

import logging
import math
import queue
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

from ...core.errors import StartupError
from ...core.extras import import_extra
from .messages import Reply, Request, Start, WorkerLost


def import_ray() -> ModuleType:
    return import_extra("ray", extra="ray", purpose="A batch on Ray")


@contextmanager
def connected(address: str) -> Iterator[tuple[int, int]]:
    """Gives the cluster's numbers of cores and GPUs. A connection that the caller has made is used, and left open."""
    ray = import_ray()
    is_ours = not ray.is_initialized()
    if is_ours:
        try:
            ray.init(address, logging_level=logging.WARNING)
        except (OSError, ValueError, RuntimeError, ImportError) as error:
            raise StartupError(f"Cannot join the Ray cluster at {address!r}: {error} Check the address.") from error
    try:
        resources = ray.cluster_resources()
        yield int(resources.get("CPU", 0)), int(resources.get("GPU", 0))
    finally:
        if is_ours:
            ray.shutdown()


def gpu_share(workers: int, gpus: int) -> float:
    """What each worker asks for, so that all of them fit. Ray rounds to four decimals, and no share spans two GPUs."""
    return gpus and math.floor(10_000 / math.ceil(workers / gpus)) / 10_000


class RayWorker:
    def __init__(self, gpus: float) -> None:
        self._ray = import_ray()
        self._actor = self._ray.remote(num_cpus=1, num_gpus=gpus)(_Actor).remote()

    def send(self, request: Request) -> None:
        self._actor.send.remote(request)

    def receive(self) -> Reply:
        try:
            return self._ray.get(self._actor.receive.remote())
        except self._ray.exceptions.RayError as error:
            raise WorkerLost(f"was lost ({' '.join(str(error).split())})") from None

    def kill(self) -> None:
        self._ray.kill(self._actor)

    close = kill


class _Actor:
    """An actor can only answer calls, and a worker has questions of its own. So it works on a thread."""

    def __init__(self) -> None:
        from .worker import serve

        self._requests: queue.Queue[Request] = queue.Queue()
        self._replies: queue.Queue[Reply] = queue.Queue(maxsize=16)
        threading.Thread(target=serve, args=(self._requests.get, self._replies.put), daemon=True).start()

    def send(self, request: Request) -> None:
        # Ray hides the other GPUs from CUDA alone. Vulkan and EGL still see them all.
        if isinstance(request, Start) and (granted := import_ray().get_gpu_ids()) and str(granted[0]).isdigit():
            request = request._replace(gpu=int(granted[0]))
        self._requests.put(request)

    def receive(self) -> Reply:
        return self._replies.get()
