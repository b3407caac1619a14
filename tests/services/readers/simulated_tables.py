"""Simulated play, written as the tables that users hold."""

from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl

from models.simulation import simulate


@cache
def _simulated(sport):
    return simulate(sport, 40, rate=5, periods=1)


def play(sport="soccer"):
    """Gives 40 s at 5 Hz, in arrays that the test may change."""
    own = _simulated(sport)
    return replace(own, positions=own.positions.round(2), ball=own.ball.round(2))


def wide(own, **extra):
    """Each of `extra` is another player's position, or their track."""
    tracks = {player.id: own.positions[:, at] for at, player in enumerate(own.players)}
    columns = {"Period": own.period, "Time [s]": own.time}
    for name, track in (tracks | extra | {"ball": own.ball}).items():
        track = np.broadcast_to(np.float32(track), own.ball.shape)
        columns |= {f"{name}_x": track[:, 0], f"{name}_y": track[:, 1]}
    return pl.DataFrame(columns)


def long(own):
    """The ball has the last id and no team."""
    points = np.concatenate([own.positions, own.ball[:, None]], 1)
    frames, bodies = points.shape[:2]
    return pl.DataFrame(
        {
            "frame": np.arange(frames).repeat(bodies),
            "time": own.time.repeat(bodies),
            "team": [*(player.team for player in own.players), None] * frames,
            "id": np.tile(np.arange(1, bodies + 1), frames),
            "x": points[..., 0].ravel(),
            "y": points[..., 1].ravel(),
        }
    )


def moved(own, change):
    return replace(own, positions=change(own.positions), ball=change(own.ball))


def assert_is(match, own):
    np.testing.assert_allclose(match.frames.seen_only().positions, own.positions, atol=0.02)
    np.testing.assert_allclose(match.frames.ball, own.ball, atol=0.02)
