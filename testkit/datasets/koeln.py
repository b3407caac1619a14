"""Köln against Bayern's first 20 minutes (DFL; Bassek et al. 2025, CC BY 4.0)."""

import gzip
from pathlib import Path

from models.domain.match import Match
from testkit.reading import read


def unzipped(folder: Path, pattern: str) -> list[bytes]:
    return [gzip.decompress(path.read_bytes()) for path in sorted(folder.glob(pattern))]


def match(folder: Path) -> Match:
    return read(unzipped(folder, "*_tracking.csv.gz"), (folder / "events.csv").read_bytes())
