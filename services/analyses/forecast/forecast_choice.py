"""What a request for a match's forecasts chooses, for the job and the library alike."""

import numpy as np
from pydantic import Field

from models.domain.match import MatchInfo
from models.domain.types import Flags, InputError, Schema, Times
from models.forecast.forecaster import Forecaster
from models.forecast.play import RATE, CausalPlay
from models.forecast.settings import Horizon
from models.forecast.windows import Windows, every_window

CHUNK = 512  # windows that are forecast at once


def on_stride(time: Times, stride: int) -> Flags:
    return np.asarray(np.rint(time * RATE) % stride == 0)


def check_forecastable(match: MatchInfo, field: str, name: str) -> None:
    if match.ball == "none":
        advice = "upload it with a ball, or with events from which one can be reconstructed"
        raise InputError(f"{field}: {name} has no ball; {advice}")
    if match.snapshots or not match.frame_rate:
        raise InputError(f"{field}: {name} has lone frames; forecasts need tracking")


def check_futures(forecaster: Forecaster) -> None:
    if not forecaster.has_futures:
        cause = "this forecaster gives only the expected one"
        raise InputError(f"futures: {cause}; leave it out, or train a new `default` forecaster")


class ForecastChoice(Schema):
    horizon: Horizon | None = Field(default=None, description="narrows the choice of a default")
    stride: int = Field(default=1, ge=1, le=600, description="tenths of a second between forecasts")
    futures: bool = Field(default=False, description="add six whole futures, each with its chance")


def windows_of(tracking: CausalPlay, horizon: int, stride: int) -> Windows:
    windows = every_window(tracking, horizon)
    if not len(windows):
        raise InputError(
            f"match_id: no team has the ball after {horizon / RATE:g} s of play without "
            "a stoppage, which this forecaster looks back on; use one with a shorter horizon"
        )
    kept = on_stride(tracking.time[windows.moments], stride)
    if not kept.any():
        raise InputError("stride: it passes over every window; choose a shorter one")
    return windows[kept]
