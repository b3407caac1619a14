"""Real frames, from ../shared.

Köln against Bayern (DFL; Bassek et al. 2025, CC BY 4.0) is what the code was tuned on. No speed
was tuned on Metrica Sports' sample (MIT).
"""

import gzip
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
import polars.selectors as cs

from models.domain.match import Match
from services.matches.exports import events_table, tracking_table
from testkit.data import SHARED
from testkit.reading import read

KOELN = SHARED / "data/soccer/koeln-bayern-20min"
METRICA = SHARED / "data/soccer/metrica-epts-84s"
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
    return _repeated("koeln", _tracking(), pl.read_csv(KOELN / "events.csv"), frames)


@cache
def untuned_match(frames: int) -> tuple[Path, Path]:
    names = ("tracking.txt", "events.json", "metadata.xml")
    files = (gzip.decompress((METRICA / f"{name}.gz").read_bytes()) for name in names)
    match = read(*files, provider="metrica_epts")
    since = cs.ends_with("Time [s]") - match.frames.time[0]
    clip = tracking_table(match.frames, match.info.players, False).with_columns(since)
    events = events_table(match.events, False).drop(cs.starts_with("Original")).with_columns(since)
    return _repeated("metrica", clip, events, frames)


def _repeated(
    name: str, clip: pl.DataFrame, events: pl.DataFrame, frames: int
) -> tuple[Path, Path]:
    """Tracking and events as CSV: the clip at 25 Hz, repeated to fill two halves."""
    known, time = clip["Time [s]"].to_numpy(), np.arange(frames // 2) / 25
    length = float(np.ceil(known[-1]))
    half = pl.DataFrame(
        {"Time [s]": time}
        | {
            column.name: np.interp(time % length, known, column.to_numpy()).round(2)
            for column in clip.select(cs.ends_with("_x", "_y"))
        },
        nan_to_null=True,
    )
    times = pl.col("Start Time [s]", "End Time [s]").cast(pl.Float64)
    events = pl.concat(
        events.drop("Start Frame", "End Frame", strict=False).with_columns(times + start)
        for start in np.arange(0, time[-1], length)
    ).filter(pl.col("Start Time [s]") <= time[-1])
    paths = tuple(
        Path(_scratch.name) / f"{name}-{role}-{frames}.csv" for role in ("tracking", "events")
    )
    for table, path in zip((half, events), paths, strict=True):
        pl.concat(table.with_columns(Period=period) for period in (1, 2)).write_csv(path)
    return paths
