"""Workers in processes of this machine.

They are not `multiprocessing`'s, which would run the caller's script again in each, or fork a started driver.
"""

import contextlib
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading

from .messages import Reply, Request, WorkerLost

# Ctrl-C reaches every process of a terminal, and is the batch's to deal with.
_PROGRAM = f"""
import signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
sys.path[:] = sys.argv[1:]
from {__name__} import work
work()
"""


class ProcessWorker:
    def __init__(self) -> None:
        command = [sys.executable, "-P", "-c", _PROGRAM, *sys.path]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self._process.stdin and self._process.stdout
        self._requests, self._replies = self._process.stdin, self._process.stdout

    def send(self, request: Request) -> None:
        try:
            pickle.dump(request, self._requests)
            self._requests.flush()
        except OSError:
            raise self._loss() from None

    def receive(self) -> Reply:
        try:
            return pickle.load(self._replies)
        except (EOFError, pickle.UnpicklingError):
            raise self._loss() from None

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        with contextlib.suppress(OSError), self._process:
            self.kill()

    def _loss(self) -> WorkerLost:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(5)  # its pipes close a moment before it ends
        self.kill()
        status = self._process.wait()
        return WorkerLost(f"died ({signal.strsignal(-status) if status < 0 else f'exit status {status}'})")


def work() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what drivers and decoders print must stay out of the replies
    requests: queue.SimpleQueue[Request] = queue.SimpleQueue()

    def listen() -> None:
        """The pipe closes however the batch ends. Then this process ends too, even if a model has hung it."""
        try:
            while True:
                requests.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(0)

    def send(reply: Reply) -> None:
        pickle.dump(reply, replies)
        replies.flush()

    from .worker import serve

    threading.Thread(target=listen, daemon=True).start()
    with contextlib.suppress(BrokenPipeError):
        serve(requests.get, send)
    os._exit(0)
