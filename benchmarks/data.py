"""Real frames: Köln against Bayern (DFL; Bassek et al. 2025, CC BY 4.0), from ../shared."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from models.match import Match
from tests.support import SHARED, read

KOELN = SHARED / "data/soccer/koeln-bayern-20min"
WHOLE_MATCH = 138_000

_scratch = TemporaryDirectory()


def _tracking() -> pl.DataFrame:
    home, away = (pl.read_csv(KOELN / f"{team}_tracking.csv.gz") for team in ("home", "away"))
    return home.hstack(away.drop(home.columns, strict=False))


@cache
def koeln() -> Match:
    return read(_tracking().write_csv(), (KOELN / "events.csv").read_bytes())


@cache
def whole_match(frames: int = WHOLE_MATCH) -> tuple[Path, Path]:
    """Tracking and events as CSV: the 20 minutes at 25 Hz, repeated to fill two halves."""
    clip, events = _tracking(), pl.read_csv(KOELN / "events.csv")
    known, time = clip["Time [s]"].to_numpy(), np.arange(frames // 2) / 25
    length = float(np.ceil(known[-1]))
    half = pl.DataFrame(
        {"Time [s]": time}
        | {
            name: np.interp(time % length, known, clip[name].to_numpy()).round(2)
            for name in clip.columns
            if name.endswith(("_x", "_y"))
        },
        nan_to_null=True,
    )
    times = pl.col("Start Time [s]", "End Time [s]").cast(pl.Float64)
    events = pl.concat(
        events.drop("Start Frame", "End Frame", strict=False).with_columns(times + start)
        for start in np.arange(0, time[-1], length)
    ).filter(pl.col("Start Time [s]") <= time[-1])
    paths = tuple(Path(_scratch.name) / f"{role}-{frames}.csv" for role in ("tracking", "events"))
    for table, path in zip((half, events), paths, strict=True):
        pl.concat(table.with_columns(Period=period) for period in (1, 2)).write_csv(path)
    return paths
