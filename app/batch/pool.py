"""Handing models out to workers. Each worker has a thread here, which talks to it and replaces it when it is lost."""

import queue
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from ...core.clocks import INTERRUPT_LATENCY
from ...core.dataclass import dataclass
from ...core.errors import AssetError, StartupError, UsageError, VitrailError
from .inputs import Item
from .messages import File, Finished, Output, Reference, Render, Start, Worker, WorkerLost
from .results import Results

_STARTS = 3  # tries at starting a worker that dies without saying why
_SHORTEST_START_LIMIT = 300.0  # seconds


class Outcome(NamedTuple):
    item: Item | None  # None for news of a worker
    warnings: Sequence[str] = ()
    failure: str | None = None
    folder: Path | None = None  # of a model that is done
    drawn_by: Sequence[tuple[str, str]] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Crew:
    size: int
    hire: Callable[[], Worker]
    is_remote: bool
    retries: int  # of a model whose worker was lost
    timeout: float


class _TimedOut(WorkerLost):
    pass


class _Retired(NamedTuple):
    error: VitrailError


class Pool:
    def __init__(self, crew: Crew, start: Start, results_of: Callable[[Item], Results]) -> None:
        self._crew, self._results_of = crew, results_of
        self._start = start._replace(panorama=start.panorama and self._packed(start.panorama))
        self._waiting: queue.SimpleQueue[tuple[Item, int] | None] = queue.SimpleQueue()
        self._news: queue.SimpleQueue[Outcome | _Retired | BaseException] = queue.SimpleQueue()
        self._workers: dict[int, Worker] = {}
        self._stopping = threading.Event()

    def run(self, items: Sequence[Item]) -> Generator[Outcome, None, None]:
        """An outcome for each item, as they come. However the generator ends, no worker outlives it."""
        for item in items:
            self._waiting.put((item, 0))
        threads = [threading.Thread(target=self._tend, args=(number,)) for number in range(self._crew.size)]
        left, retired = len(items), []
        try:
            for thread in threads:
                thread.start()
            while left:
                news = self._next_news()
                if isinstance(news, BaseException):
                    raise news
                if isinstance(news, _Retired):
                    retired.append(news.error)
                    if len(retired) == len(threads) or isinstance(news.error, UsageError | AssetError):
                        raise news.error
                    news = Outcome(None, [f"A worker could not start, and the others go on without it. {news.error}"])
                left -= news.item is not None
                yield news
        finally:
            self._stopping.set()
            for worker in list(self._workers.values()):
                worker.kill()
            for _ in threads:
                self._waiting.put(None)
            for thread in filter(threading.Thread.is_alive, threads):
                thread.join()

    def _next_news(self) -> Outcome | _Retired | BaseException:
        while True:
            with suppress(queue.Empty):
                return self._news.get(timeout=INTERRUPT_LATENCY)

    def _tend(self, number: int) -> None:
        failed_starts = 0
        try:
            while not self._stopping.is_set():
                worker = self._workers[number] = self._crew.hire()
                try:
                    if self._stopping.is_set():  # it came too late to be killed with the others
                        return
                    with _time_limit(worker, max(self._crew.timeout, _SHORTEST_START_LIMIT)):
                        worker.send(self._start._replace(gpu=number))
                        ready = worker.receive()
                    assert isinstance(ready, Finished)
                    if ready.error is not None:
                        return self._news.put(_Retired(ready.error))
                    self._news.put(Outcome(None, ready.warnings))
                    failed_starts = 0
                    while (task := self._waiting.get()) and self._attempt(worker, *task):
                        pass
                except WorkerLost as loss:
                    if (failed_starts := failed_starts + 1) == _STARTS:
                        advice = "Run `vitrail --info` on its machine."
                        return self._news.put(_Retired(StartupError(f"A worker {loss} as it started. {advice}")))
                finally:
                    worker.close()
        except BaseException as error:
            self._news.put(error)

    def _attempt(self, worker: Worker, item: Item, losses: int) -> bool:
        """Tell whether the worker is fit for another model. Only a damaged file says nothing against it."""
        results = self._results_of(item)
        finished = Finished([], None)
        try:
            with _time_limit(worker, self._crew.timeout):
                finished = self._converse(worker, item, results)
            if (error := finished.error) is None:
                results.finish(finished)
        except (WorkerLost, AssetError) as raised:
            error = raised
        finally:
            results.discard_drafts()

        if isinstance(error, _TimedOut):
            failure = f"Its worker {error}. Raise the limit, or leave the model out."
        elif isinstance(error, WorkerLost):
            if losses < self._crew.retries:
                self._waiting.put((item, losses + 1))
                return False
            failure = f"Its worker {error}. If memory ran out, run the batch again with fewer workers."
        else:
            failure = error and str(error)
        folder = None if failure else results.folder
        self._news.put(Outcome(item, [*finished.warnings, *results.warnings], failure, folder, finished.drawn_by))
        return isinstance(error, AssetError | None)

    def _converse(self, worker: Worker, item: Item, results: Results) -> Finished:
        worker.send(Render(item.name, self._packed(results.read())))
        while True:
            match reply := worker.receive():
                case Finished():
                    return reply
                case Output():
                    results.write(reply)
                case Reference():
                    try:
                        worker.send(self._packed(results.read(reply)))
                    except AssetError as error:
                        worker.send(error)

    def _packed(self, file: File) -> File:
        return file if self._crew.is_remote else file._replace(content=None)


@contextmanager
def _time_limit(worker: Worker, seconds: float) -> Iterator[None]:
    expired = threading.Event()
    timer = threading.Timer(seconds, lambda: expired.set() or worker.kill())
    timer.start()
    try:
        yield
    except WorkerLost:
        if not expired.is_set():
            raise
    finally:
        timer.cancel()
        timer.join()
    if expired.is_set():
        raise _TimedOut(f"passed the time limit of {seconds:g} s")
