"""`offball serve` on a free loopback port, for as long as a block of code needs it."""

import os
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

COMMAND = [sys.executable, "-P", "-m", "offball"]


@dataclass(frozen=True)
class Embedded:
    url: str
    key: str
    process: subprocess.Popen[str]


@contextmanager
def embedded(data_dir: Path, settings: Mapping[str, str] | None = None) -> Iterator[Embedded]:
    """`data_dir` must be new. `settings` are OFFBALL_ variables."""
    # An operator's own database is no place for a throwaway service.
    own = {"OFFBALL_DATABASE_URL": "", "OFFBALL_BROKER_URL": ""}
    with subprocess.Popen(
        [*COMMAND, "serve", "--port", "0", "--data-dir", str(data_dir)],
        env={"OFFBALL_LOG_LEVEL": "warning", **os.environ, **own, **(settings or {})},
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            assert process.stdout
            key, url = (process.stdout.readline().strip().rpartition(" ")[2] for _ in range(2))
            if not url:
                raise OSError("the service could not start; see its messages above")
            yield Embedded(url, key, process)
        finally:
            process.terminate()
