"""The API and a worker's processes, each started as a new interpreter and replaced if it ends.

Nothing is forked: macOS aborts a forked process whose parent had threads or used the GPU.
"""

import logging
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress

from sqlalchemy.exc import SQLAlchemyError

from services.core import logs
from services.core.errors import ConflictError
from services.core.queues import BACKGROUND, QUEUES, Queue, processes
from services.jobs import scratch
from services.storage.backend import Backend
from services.storage.database import new_id
from worker.sweep import demand
from worker.upkeep import keeping_up

SETTLED = 10  # s: a child that ends sooner than this will not do better on a restart
LEAVING = 15  # s after the grace period, for jobs to be handed back and processes to end
STARTING = 10  # s in which the API and the first job have the cores to themselves

log = logging.getLogger(__name__)


class Child:
    """A child is the API, with its socket's descriptor, or a worker's, with its id and queue."""

    def __init__(self, name: str, *arguments: int | str) -> None:
        self.name = name
        self._arguments = arguments
        self._start()

    def _start(self) -> None:
        # -P keeps the user's own `models.py` or `api/` from hiding ours.
        command = [sys.executable, "-P", "-m", "offball.child", self.name]
        # In a group of its own, a child misses the terminal's Ctrl-C, and stops in good order.
        self.process = subprocess.Popen(
            [*command, *map(str, self._arguments)],
            stdin=subprocess.PIPE,
            pass_fds=[argument for argument in self._arguments if isinstance(argument, int)],
            process_group=0,
            # glibc otherwise keeps freed memory for each thread, which doubles a worker's size.
            env={"MALLOC_ARENA_MAX": "1", **os.environ},
        )
        self._started = time.monotonic()
        log.info("started the %s", self.name, extra=logs.fields(arguments=self._arguments))

    def keep_alive(self, worker: str, began: float) -> None:
        """`began` is when the service started. Once that has settled, no child can end it."""
        if (status := self.process.poll()) is None:
            return
        if status >= 0 and max(time.monotonic() - self._started, self._started - began) < SETTLED:
            raise ConflictError(f"the {self.name} could not start; see its messages above")
        log.warning("the %s ended with status %d; starting it again", self.name, status)
        self.join(0)
        scratch.clear(worker, self.process.pid)
        self._start()

    def dismiss(self) -> None:
        assert self.process.stdin
        self.process.stdin.close()

    def join(self, seconds: float) -> None:
        self.dismiss()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(seconds)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


def _missing(backend: Backend, running: Counter[Queue], starting: bool) -> Counter[Queue]:
    """Count the processes to add. Each costs seconds of CPU, so most wait until there is work."""
    allowed = Counter({queue: processes(backend.settings, queue) for queue in QUEUES})
    wanted = Counter({q: 1 if starting else allowed[q] for q in QUEUES if q not in BACKGROUND})
    if unfilled := list(allowed - running):
        with suppress(SQLAlchemyError):  # The sweep reports an outage.
            wanted |= demand(backend, unfilled)
    return (wanted & allowed) - running


def supervise(backend: Backend, listener: socket.socket | None = None) -> None:
    """Run a worker, and the API if there is a socket for it, until told to stop."""
    if not any(processes(backend.settings, queue) for queue in QUEUES):
        raise ConflictError("the worker could not start, as every queue's concurrency is 0")
    tempfile.gettempdir()  # Uploads need one, and the error names each folder that was tried.
    os.environ["OFFBALL_DATA_DIR"] = str(backend.settings.data_dir.resolve())
    logs.configure(backend.settings)
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    children = [Child("API", listener.fileno())] if listener else []
    for queue in QUEUES:  # creates the SQL broker's tables and rows before the children race to
        backend.broker.backlog(queue)
    backend.worker = new_id()
    running = Counter[Queue]()
    began = time.monotonic()
    with keeping_up(backend):
        try:
            while not stop.is_set():
                for child in children:
                    child.keep_alive(backend.worker, began)
                missing = _missing(backend, running, time.monotonic() - began < STARTING)
                children += [Child("worker", backend.worker, q) for q in missing.elements()]
                running += missing
                stop.wait(0.2)
        finally:
            deadline = time.monotonic() + backend.settings.grace_seconds + LEAVING
            for child in children:
                child.dismiss()
            for child in children:
                child.join(deadline - time.monotonic())
