"""Tracking and events as the tables of the common schema, which can be uploaded again."""

import io
from dataclasses import replace
from typing import Literal

import numpy as np
import polars as pl

from models.ball.play import BallTrack
from models.domain.match import ORIGINAL_TIMES, Frames, Player, Recording
from models.domain.types import NOBODY, TEAMS, Floats, Ints
from services.core.errors import check_response_size
from services.matches import ball, matches
from services.matches.matches import StoredMatch
from services.readers.parsing.table import FORMULA_START
from services.readers.tables.events import HEADERS
from services.storage.backend import Backend
from services.storage.chunks import Window

TableFormat = Literal["json", "csv", "parquet"]
MEDIA_TYPES: dict[TableFormat, str] = {
    "json": "application/json",
    "csv": "text/csv",
    "parquet": "application/vnd.apache.parquet",
}
_ORIGINAL_HEADERS = {kept: f"Original {HEADERS[time]}" for time, kept in ORIGINAL_TIMES.items()}
_ORIGINAL_HEADERS["to_inferred"] = "To Inferred"


def _columns(points: Floats, names: list[str], prefix: str = "") -> pl.DataFrame:
    headers = [f"{name}_{prefix}{axis}" for name in names for axis in "xy"]
    flat = points.reshape(len(points), len(headers)).T
    return pl.DataFrame(dict(zip(headers, flat, strict=True)), nan_to_null=True)


def _named(indices: Ints, names: list[str]) -> pl.Series:
    present = pl.Series(indices).replace(NOBODY, None)
    return pl.Series(names, dtype=pl.String).gather(present)


def _labelled(table: pl.DataFrame, simulated: bool) -> pl.DataFrame:
    return table.with_columns(Simulated=True) if simulated else table


def tracking_table(
    frames: Frames | Recording, players: list[Player], simulated: bool
) -> pl.DataFrame:
    ids = [player.id for player in players]
    table = pl.DataFrame({"Period": frames.period, "Time [s]": frames.time})
    table = table.with_columns(*_columns(frames.positions, ids), *_columns(frames.ball, ["ball"]))
    if frames.possession is not None:
        teams = [team.title() for team in TEAMS]
        table = table.with_columns(Possession=_named(frames.possession, teams))
    if frames.holder is not None:
        table = table.with_columns(Holder=_named(frames.holder, ids))
    return _labelled(table, simulated)


def events_table(events: pl.DataFrame, simulated: bool) -> pl.DataFrame:
    table = events.with_columns(pl.col("team").str.to_titlecase())
    table = table.rename(HEADERS | _ORIGINAL_HEADERS, strict=False)
    return _labelled(table, simulated)


def _with_track(table: pl.DataFrame, track: BallTrack) -> pl.DataFrame:
    return table.with_columns(
        pl.Series("Ball Uncertainty [m]", track.uncertainty.round(2), nan_to_null=True),
        pl.Series("Ball Reconstructed", track.reconstructed),
        pl.Series("In Play", track.in_play),
    )


def tracking(
    backend: Backend, match: StoredMatch, window: Window, velocities: bool, ball_job: str | None
) -> pl.DataFrame:
    """A reconstructed ball comes only when asked for, lest it be taken for a tracked one."""
    frames = ball.as_tracked(backend, match, window)
    width = 9 + len(match.players) * (4 if velocities else 2)
    check_response_size(len(frames) * width, backend.settings)
    if ball_job is None and (match.ball != "reconstructed" or match.ball_filled):
        table = tracking_table(frames, match.players, match.simulated)
    else:
        track = BallTrack.unknown(len(frames))
        if ball_job is not None:
            track = ball.track(backend, match, window, ball_job)
        frames = replace(frames, ball=track.ball, holder=track.holder, possession=track.possession)
        table = tracking_table(frames, match.players, match.simulated)
        table = table if ball_job is None else _with_track(table, track)
    if not velocities:
        return table
    rounded = frames.velocities.astype(np.float32).round(2)
    rounded[np.isnan(frames.positions)] = np.nan
    return table.with_columns(*_columns(rounded, [player.id for player in match.players], "v"))


def events(backend: Backend, match: StoredMatch, window: Window) -> pl.DataFrame:
    return events_table(matches.events(backend, match, window), match.simulated)


def encode(table: pl.DataFrame, form: TableFormat) -> bytes:
    out = io.BytesIO()
    if form == "csv":
        # An apostrophe keeps a spreadsheet from running users' text as a formula.
        text = pl.selectors.string().str.replace(f"^({FORMULA_START})", "'$1")
        table.with_columns(text).write_csv(out)
    elif form == "parquet":
        table.write_parquet(out)
    else:
        table.write_json(out)
    return out.getvalue()
