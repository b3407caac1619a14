"""Temporary folders for jobs, named so that those of a killed process can be found."""

import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir


def folder(worker: str) -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix=f"offball-{worker}-{os.getpid()}-")


def clear(worker: str, pid: int | None = None) -> None:
    """Remove what one process of the worker has left, or all of them."""
    for left in Path(gettempdir()).glob(f"offball-{worker}-{pid or '*'}-*"):
        shutil.rmtree(left, ignore_errors=True)
