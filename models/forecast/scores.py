"""The errors of a forecast's last step, with intervals from a block bootstrap."""

import numpy as np
from pydantic import BaseModel, Field

from models.domain.types import Floats, Ints
from models.forecast.play import RATE
from models.forecast.windows import Windows
from models.preparation.velocities import TOP_SPEED

RESAMPLES = 1000
FEWEST_BLOCKS = 3

Interval = tuple[float, float] | None


class Score(BaseModel):
    mae: float = Field(description="metres")
    rmse: float = Field(description="metres; the paper's FDE")
    rmse_interval: Interval = Field(description="95%; null where the test has under three blocks")
    gain: float = Field(description="by what share the RMSE is below linear regression's")
    gain_interval: Interval
    coverage: float | None = Field(default=None, description="of the 80% interval")
    distance: float | None = Field(default=None, description="the 2-D path's mean error, metres")
    players: float | None = Field(default=None, description="the players' mean error, metres")
    players_constant_velocity: float | None = Field(
        default=None, description="the same, had each player kept their velocity"
    )
    nearest_future: float | None = Field(
        default=None, description="`distance`, for whichever future's ball came nearest"
    )


def rmse(errors: Floats) -> float:
    return float(np.sqrt(np.square(errors, dtype=np.float64).mean()))


def gain(error: float, baseline: float) -> float:
    return 1 - error / baseline if baseline else 0.0


def player_errors(windows: Windows, slots: Ints, runs: Floats) -> tuple[Floats, Floats]:
    """Gives the last step's error for each known run, and that of constant velocity."""
    real = windows.runs(slots)[..., -1]
    squads = windows.play.positions.reshape(len(windows.play.time), -1, 2)
    now = windows.moments[:, None]
    velocity = (squads[now, slots] - squads[now - 2, slots]) / 2
    steady = velocity * (windows.horizon * windows.play.direction[now, None])
    own, constant = (np.linalg.norm(end - real, axis=2) for end in (runs[..., -1], steady))
    known = ~np.isnan(constant) & (np.linalg.norm(velocity, axis=2) <= TOP_SPEED / RATE)
    return own[known], constant[known]


def blocks(windows: Windows) -> Ints:
    """Gives each window's block. Windows overlap, so blocks and not windows are resampled."""
    span = int(np.minimum(np.diff(windows.moments), windows.horizon).sum())
    ticks = max(windows.horizon, min(span // 8, max(2 * windows.horizon, 100)))
    return np.unique((windows.moments - windows.moments[0]) // ticks, return_inverse=True)[1]


def score(errors: Floats, linear_errors: Floats, block: Ints) -> Score:
    """Both sets of errors are resampled together, so the gain's interval is a paired one."""
    count = int(block.max()) + 1
    drawn = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)
    own, linear = (
        np.sqrt(drawn @ np.bincount(block, e**2) / (drawn @ np.bincount(block)))
        for e in (errors, linear_errors)
    )

    def interval(values: Floats) -> Interval:
        low, high = np.quantile(values, [0.025, 0.975])
        return (low, high) if count >= FEWEST_BLOCKS else None

    return Score(
        mae=float(np.abs(errors).mean()),
        rmse=rmse(errors),
        rmse_interval=interval(own),
        gain=gain(rmse(errors), rmse(linear_errors)),
        gain_interval=interval(1 - np.divide(own, linear, np.ones_like(own), where=linear > 0)),
    )
