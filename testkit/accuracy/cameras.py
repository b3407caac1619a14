"""Simulated broadcast cameras, which hide some players of a fully tracked match."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl

from models.domain.match import Match, period_slices

Camera = Callable[[Match], np.ndarray]  # It flags, as frames × players, those who are in view.


def _aim(match, seconds):
    """Give the ball's mean position over some seconds, as a share of the way to the lines."""
    frames, pitch = match.frames, match.info.pitch
    window = max(1, round(seconds * match.info.frame_rate))
    ball = pl.all().fill_nan(None).forward_fill().backward_fill().fill_null(0)
    aim = np.empty_like(frames.ball)
    for _, rows in period_slices(frames.period):
        own = pl.DataFrame(frames.ball[rows], orient="row")
        aim[rows] = own.select(ball.rolling_mean(window, min_samples=1, center=True)).to_numpy()
    half = np.array([pitch.length, pitch.width]) / 2
    return aim / half, frames.positions / half


def panning(reach=18.0, seconds=1.5):
    """This sees a trapezium about the ball, `reach` metres each way on a pitch of 105."""

    def camera(match):
        aim, places = _aim(match, seconds)
        centre = aim[:, :1].clip(-38 / 52.5, 38 / 52.5)
        return np.abs(places[..., 0] - centre) < reach / 52.5 * (1 + 0.25 * places[..., 1])

    return camera


def boxed(match):
    """This tilts as well as pans, so it loses the far wing too."""
    aim, places = _aim(match, 3)
    return (np.abs(places - aim.clip(-0.6, 0.6)[:, None]) < (0.42, 0.8)).all(2)


def broadcast(match):
    """This zooms, cuts away for 6 s of each minute, and loses a tenth of those in view."""
    aim, places = _aim(match, 2)
    time = match.frames.time
    reach = 0.36 + 0.1 * np.sin(time / 7)
    seen = np.abs(places[..., 0] - aim[:, :1].clip(-0.7, 0.7)) < reach[:, None]
    spell = (time // 2).astype(int)
    kept = np.random.default_rng(0).random((spell.max() + 1, places.shape[1])) > 0.1
    return seen & kept[spell] & (time % 60 < 54)[:, None]


def filmed(match, seen):
    """Return the match as if only the flagged positions had been tracked."""
    frames = replace(match.frames, position_error=(~seen).astype(np.float16)).seen_only()
    return replace(match, frames=frames)
