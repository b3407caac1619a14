"""The API and the worker as child processes, with the sweep and the webhooks' sender beside them.

Those are here because the worker's first process forks, and so must hold no database connection.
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

from services.core import logs
from services.core.errors import ConflictError
from services.core.queues import QUEUES
from services.jobs import scratch
from services.storage.backend import Backend
from services.storage.database import new_id
from worker.sweep import sign_out, sweep
from worker.webhook_sender import sending_webhooks

SETTLED = 10  # s: a child that ends sooner than this will not do better on a restart
LEAVING = 15  # s after the grace period, for jobs to be handed back and processes to end

log = logging.getLogger(__name__)


class Child:
    """A child is the API, with its socket's descriptor, or the worker, with its id."""

    def __init__(self, name: str, argument: int | str) -> None:
        self.name, self._argument = name, str(argument)
        self._descriptors = [argument] if isinstance(argument, int) else []
        self._start()

    def _start(self) -> None:
        # -P keeps the user's own `models.py` or `api/` from hiding ours.
        command = [sys.executable, "-P", "-m", "offball.child", self.name, self._argument]
        # In a group of its own, a child misses the terminal's Ctrl-C, and stops in good order.
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, pass_fds=self._descriptors, process_group=0
        )
        self._started = time.monotonic()
        log.info("started the %s", self.name)

    def keep_alive(self) -> None:
        if (status := self.process.poll()) is None:
            return
        if status >= 0 and time.monotonic() - self._started < SETTLED:
            raise ConflictError(f"the {self.name} could not start; see its messages above")
        log.warning("the %s ended with status %d; starting it again", self.name, status)
        self._clear()
        self._start()

    def join(self, seconds: float) -> None:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(seconds)
        self._clear()

    def _clear(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()


def supervise(backend: Backend, listener: socket.socket | None = None) -> None:
    """Run a worker, and the API if there is a socket for it, until told to stop."""
    os.environ["OFFBALL_DATA_DIR"] = str(backend.settings.data_dir.resolve())
    logs.configure(backend.settings)
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    for queue in QUEUES:  # creates the SQL broker's tables and rows before the children race to
        backend.broker.backlog(queue)
    backend.worker = new_id()
    children = [Child("worker", backend.worker)]
    if listener:
        children.append(Child("API", listener.fileno()))
    try:
        swept = 0.0
        with sending_webhooks(backend):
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
            child.join(backend.settings.grace_seconds + LEAVING)
        scratch.clear(backend.worker)
        sign_out(backend)
