"""The API and the worker as child processes, with the sweep beside them.

The sweep is here because Celery's main process forks, and so must hold no database connection.
"""

import logging
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress

from services.backend import Backend
from services.errors import ConflictError
from worker.sweep import sweep

SETTLED = 10  # s: a child that ends sooner than this will not do better on a restart
GRACE = 20  # s for running jobs to end at shutdown; their leases cover the rest

log = logging.getLogger(__name__)


class Child:
    """The API if it is given a socket, and otherwise the worker."""

    def __init__(self, listener: socket.socket | None) -> None:
        self.name = "API" if listener else "worker"
        self._descriptors = [listener.fileno()] if listener else []
        self._start()

    def _start(self) -> None:
        # -P keeps the user's own `models.py` or `api/` from hiding ours.
        command = [sys.executable, "-P", "-m", "offball.child", *map(str, self._descriptors)]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=self._descriptors)
        self._started = time.monotonic()

    def keep_alive(self) -> None:
        if (status := self.process.poll()) is None:
            return
        if status >= 0 and time.monotonic() - self._started < SETTLED:
            raise ConflictError(f"the {self.name} could not start; see its messages above")
        log.warning("the %s ended with status %d; starting it again", self.name, status)
        self.process.communicate()
        self._start()

    def join(self) -> None:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(GRACE)
        self.process.kill()
        self.process.communicate()


def supervise(backend: Backend, listener: socket.socket | None = None) -> None:
    """Run a worker, and the API if there is a socket for it, until told to stop."""
    os.environ["OFFBALL_DATA_DIR"] = str(backend.settings.data_dir.resolve())
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    backend.broker.reachable()  # creates the SQL broker's tables before the children race to
    children = [Child(None), *([Child(listener)] if listener else [])]
    try:
        swept = 0.0
        while not stop.wait(0.2):
            for child in children:
                child.keep_alive()
            if time.monotonic() - swept >= backend.settings.sweep_seconds:
                sweep(backend)
                swept = time.monotonic()
    finally:
        for child in children:
            child.process.terminate()
        for child in children:
            child.join()
