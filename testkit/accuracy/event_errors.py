"""Measures how far synchronised events lie from their annotated frames."""

import gzip
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from testkit.reading import read

Errors = dict[str, NDArray[np.float64]]


def contents(path: Path) -> bytes:
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()


def frames_apart(found: pl.Series, true: pl.Series) -> NDArray[np.float64]:
    return (found - true).abs().drop_nulls().cast(pl.Float64).to_numpy()


def annotated_errors(folder: Path) -> Errors:
    """In frames, against the annotated frames of each event and reception."""
    files = contents(folder / "tracking.csv.gz"), contents(folder / "events.csv")
    true, events = pl.read_csv(folder / "true_frames.csv"), read(*files).events
    given = read(*files, synchronise=False).events
    return {
        "as given": frames_apart(given["start_frame"], true["true_frame"]),
        "events": frames_apart(events["start_frame"], true["true_frame"]),
        "receptions": frames_apart(events["end_frame"], true["reception_frame"]),
    }
