"""Whether this process has been told to stop, and since when."""

import threading
import time


class Shutdown:
    def __init__(self) -> None:
        self._began = 0.0
        self.job_lock = threading.RLock()  # It is held while the process takes and runs jobs.

    def begin(self, *_: object, **__: object) -> None:
        self._began = self._began or time.monotonic()

    def seconds(self) -> float:
        """Return the seconds since the shutdown began, or else 0."""
        return self._began and time.monotonic() - self._began


SHUTDOWN = Shutdown()
