"""Permutation importance: how much the error grows when a feature is shuffled among windows."""

from collections.abc import Iterator

import numpy as np

from models.domain.types import Floats
from models.forecast.forecaster import Forecaster
from models.forecast.play import RATE, CausalPlay
from models.forecast.scores import rmse
from models.forecast.windows import PLAYER_FEATURES, Windows

REPEATS = 3
MOST_WINDOWS = 512


def rebuilt(windows: Windows, series: Floats) -> Windows:
    """Gives the windows whose paper features are `series`, for models that read the tracking.

    A player ends at their last x and y, and got there at their speeds and headings.
    """
    play = windows.play
    count = len(windows)
    horizon = windows.horizon
    forward = play.direction[windows.moments, None, None]
    ball = play.ball[windows.seen] * forward
    ball[..., 0] = ball[:, -1:, 0] + series[..., 0]
    own = play.possession[windows.moments, None]
    teams = [play.line_ups[windows.seen, own, :, :2], -play.line_ups[windows.seen, 1 - own, :, :2]]
    if series.shape[2] > 1:
        x, y, speed, heading = np.moveaxis(series[..., 1:].reshape(count, horizon, -1, 4), -1, 0)
        steps = np.stack([np.cos(heading), np.sin(heading)], -1) * speed[..., None] / RATE
        teams[0][:] = np.stack([x[:, -1:], y[:, -1:]], -1)
        teams[0][:, :-1] -= steps[:, :0:-1].cumsum(1)[:, ::-1]
    positions = np.stack(teams, 2).reshape(count * horizon, 2, -1, 2)
    half = play.half[windows.moments].repeat(horizon, 0)
    copy = CausalPlay.of_attack(play.sport, ball.reshape(-1, 2), positions, half, horizon)
    return Windows(copy, horizon, np.arange(1, count + 1) * horizon - 1)


def feature_names(count: int) -> list[tuple[int | None, str]]:
    """Gives each feature's player, by place in shirt order from 1, and its kind."""
    places = range(1, 1 + count // len(PLAYER_FEATURES))
    return [(None, "progress"), *((place, kind) for place in places for kind in PLAYER_FEATURES)]


def importances(forecaster: Forecaster, test: Windows) -> Iterator[float]:
    """Gives the mean rise in the last step's RMSE, in metres, due to each feature."""
    test = test.thinned(MOST_WINDOWS)
    rng = np.random.default_rng(0)
    series = test.series(forecaster.candidate.inputs)
    truth = test.future()[:, -1, 0]

    def error() -> float:
        if forecaster.is_network:
            return rmse(forecaster.network.predict(series)[:, -1] - truth)
        return rmse(forecaster.predict(rebuilt(test, series)).progress[:, -1] - truth)

    plain = error()
    for feature in range(series.shape[2]):
        kept = series[..., feature].copy()
        errors = []
        for _ in range(REPEATS):
            series[..., feature] = rng.permutation(kept)
            errors.append(error())
        series[..., feature] = kept
        yield float(np.mean(errors)) - plain
