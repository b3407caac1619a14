"""Köln against Bayern with its ball changed as other providers would send it."""

from pathlib import Path

import numpy as np
import polars as pl

from models.domain.arrays import stretches
from models.domain.match import Match
from testkit.accuracy.ball_trials import koeln_tables
from testkit.reading import read

BALLS = ("as sent", "5 cm of jitter", "missing in stoppages", "moved in stoppages", "hidden")
FETCHED_AT = 3.0  # m/s


def truth(data: Path) -> np.ndarray:
    flags = pl.read_csv(data / "soccer/koeln-bayern-20min/ball_truth.csv.gz")["in_play"]
    return flags.to_numpy() == 1


def _moved(time: np.ndarray, ball: np.ndarray, live: np.ndarray) -> np.ndarray:
    """The DFL freezes a dead ball. Here it goes straight to its restart and waits there."""
    ball = ball.copy()
    for start, stop in stretches(~live):
        way = ball[min(stop + 1, len(ball) - 1)] - ball[start]
        seconds = min(np.linalg.norm(way) / FETCHED_AT, time[stop - 1] - time[start]) or 1
        along = np.minimum((time[start:stop] - time[start]) / seconds, 1)
        ball[start:stop] = ball[start] + along[:, None] * way
    return ball


def koeln(data: Path, ball: str, events: bool = True) -> Match:
    """`ball` is one of BALLS."""
    tracking, logged = koeln_tables(data, "20min")
    sent, live = tracking.select("ball_x", "ball_y").to_numpy(), truth(data)
    jitter = np.random.default_rng(0).normal(0, 0.05, sent.shape)
    forms = (
        sent,
        sent + jitter,
        np.where(live[:, None], sent, np.nan),
        _moved(tracking["Time [s]"].to_numpy(), sent, live) + jitter,
        sent * np.nan,
    )
    x, y = (pl.Series(axis, nan_to_null=True) for axis in forms[BALLS.index(ball)].T)
    tracking = tracking.with_columns(ball_x=x, ball_y=y)
    return read(tracking.write_csv(), logged.write_csv() if events else ())
