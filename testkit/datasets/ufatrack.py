"""Reads UFATrack (OpenSTARLab, CC BY 4.0) and the runs that its authors marked."""

import gzip
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from models.domain.match import Match
from testkit.reading import read


class Span(NamedTuple):
    player: str
    period: int
    start: float
    end: float


def possession_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("2_*.csv*"), key=lambda file: int(file.name[2:].partition(".")[0]))


def read_ufatrack(files: list[Path]) -> Match:
    contents = [
        gzip.decompress(f.read_bytes()) if f.suffix == ".gz" else f.read_bytes() for f in files
    ]
    return read(contents, sport="ultimate", provider="ufatrack")


def marked_runs(files: list[Path]) -> list[Span]:
    """Each unbroken stretch of `selected`, with the offence as the home team."""
    marked = []
    for period, file in enumerate(files, 1):
        rows = pl.read_csv(file).filter("selected").sort("id", "frame")
        stretch = (pl.col("frame") - pl.int_range(pl.len())).alias("stretch")
        for (player, _), own in rows.group_by("id", stretch, maintain_order=True):
            marked.append(
                Span(f"Home_{player}", period, own["frame"][0] / 10, own["frame"][-1] / 10)
            )
    return marked


def covered(marked: Span, runs: Sequence[Span]) -> float:
    """The share of its frames that lie in a run of the same player."""
    times = np.arange(round(marked.start * 10), round(marked.end * 10) + 1) / 10
    own = [run for run in runs if run[:2] == marked[:2]]
    return float(np.mean([any(run.start <= time <= run.end for run in own) for time in times]))
