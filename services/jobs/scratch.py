"""Temporary folders for jobs, named and locked so that those of a killed process can be found."""

import fcntl
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

_LOCK = "offball.lock"
_SETTLED_SECONDS = 10  # A newer lock file may be about to be locked.


@contextmanager
def folder(worker: str) -> Iterator[str]:
    prefix = f"offball-{worker}-{os.getpid()}-"
    with TemporaryDirectory(prefix=prefix) as made, Path(made, _LOCK).open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield made


def clear(worker: str, pid: int | None = None) -> None:
    """Remove what one process of the worker has left, or all of them."""
    for left in Path(gettempdir()).glob(f"offball-{worker}-{pid or '*'}-*"):
        shutil.rmtree(left, ignore_errors=True)


def clear_abandoned() -> None:
    """Remove this user's folders that no process holds. A lock ends with its process."""
    for path in Path(gettempdir()).glob(f"offball-*/{_LOCK}"):
        with suppress(OSError):
            status = path.lstat()
            if status.st_uid == os.getuid() and time.time() - status.st_mtime > _SETTLED_SECONDS:
                with path.open("r+") as lock:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(path.parent)
