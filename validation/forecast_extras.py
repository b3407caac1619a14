"""Whether pitch control, or a model trained on other data, adds to the pooled ridge."""

from collections.abc import Callable

import numpy as np

from models.domain.options import Options
from models.domain.quality import Quality
from models.domain.scenes import Scenes
from models.domain.types import Floats
from models.forecast import default, play, windows
from models.forecast.default import Fit
from models.forecast.play import CausalPlay
from models.forecast.scores import gain, rmse
from models.forecast.windows import FOLDS, Windows
from models.preparation.prepare import prepare
from models.simulation import simulate
from models.space.ppcf import weighted_control
from models.sports import SPORTS, SportName

Extra = Callable[[Windows], Floats]  # windows × features that mirroring keeps

_WAYS = np.array([(np.cos(a), np.sin(a)) for a in np.arange(8) * np.pi / 4], np.float32)


def control(seen: Windows) -> Floats:
    """The attack's PPCF on rings 8 and 20 m from the ball: its mean, its lean, and dead ahead."""
    tracking, now, sport = seen.play, seen.moments, SPORTS[seen.play.sport]
    positions, before = (tracking.positions[at].reshape(len(now), -1, 2) for at in (now, now - 2))
    attacking = np.arange(2).repeat(positions.shape[1] // 2) == tracking.possession[now, None]
    nobody, forward = np.zeros_like(attacking), tracking.direction[now]
    scenes = Scenes(
        player_ids=list(map(str, range(positions.shape[1]))),
        positions=positions,
        velocities=np.nan_to_num(5 * (positions - before)).clip(-12, 12),
        ball=tracking.ball[now],
        attacking=attacking,
        keeper=nobody,
        holder=nobody,
        direction=forward.astype(np.int8),
        restart=nobody[:, 0],
    )
    points = scenes.ball[:, None] + np.vstack([8 * _WAYS, 20 * _WAYS]) * forward[:, None, None]
    weights = np.ones((1, 16), np.float32)
    rings = weighted_control(scenes, points, weights, sport, sport.params, False).values
    rings = np.nan_to_num(rings, nan=0.5).reshape(-1, 2, 8)
    return np.hstack([rings.mean(2), rings @ _WAYS[:, 0], rings[..., 0]])


def simulated(sport: SportName) -> CausalPlay:
    return play.from_match(prepare(simulate(sport, 1200), sport, Options(), Quality()))


def pretrained(other: CausalPlay, horizon: int) -> Extra:
    """The forecast, at each knot, of a pooled ridge that was trained on other play."""
    split = windows.split(windows.examples(other, horizon))
    parts = split.train.thinned(16_384), split.validation.thinned(4096)
    weights = Fit(*parts, players=not np.isnan(other.positions).all(), tokens=False).finish({})
    return lambda seen: default.predict(weights, seen)[0][:, default.knots(horizon)[0]]


def gains(tracking: CausalPlay, horizon: int, extras: dict[str, Extra]) -> dict[str, float]:
    """On linear regression, over the test sets of all five folds."""
    every = windows.examples(tracking, horizon)
    added = {"none": np.zeros((len(every), 0))} | {k: extra(every) for k, extra in extras.items()}
    linear, errors = [], {name: [] for name in added}
    for fold in range(FOLDS):
        split = windows.split(every, fold)
        fit = Fit(split.train, split.validation, players=True, tokens=False)
        test = default.examples(fit.weights, split.test)
        linear.append(split.test.future()[:, -1, 0] - test.linear[0, :, -1])
        for name, values in added.items():
            seen, unseen = (
                values[np.searchsorted(every.moments, part.moments)]
                for part in (split.train, split.test)
            )
            mean, deviation = seen.mean(0), seen.std(0) + 1e-3
            pooled = np.hstack([fit.train.pooled, (seen - mean) / deviation])
            mirror = np.append(test.situation.mirror, np.ones(len(mean)))
            target = fit.errors[:, 0, -1:] * fit.weights["unit"][-1]
            weights = default.ridge(pooled, mirror, target, np.ones(1), fit.penalty)[:, 0]
            correction = np.hstack([test.pooled, (unseen - mean) / deviation]) @ weights
            errors[name].append(linear[-1] - correction)
    baseline = rmse(np.concatenate(linear))
    return {name: gain(rmse(np.concatenate(parts)), baseline) for name, parts in errors.items()}
