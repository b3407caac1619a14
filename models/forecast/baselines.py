"""Stand Still, Constant Velocity and Linear Regression. Each sees only the target's past."""

import numpy as np

from models.domain.types import Floats
from models.forecast.windows import Windows

# Neighbouring frames are nearly collinear, and plain least squares would be too easy to beat.
PENALTIES = (1e-8, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1, 1.0)
MOST_WINDOWS = 2**18


def stand_still(horizon: int) -> Floats:
    """Gives zero weights. A baseline has a row for each past frame, then one for the intercept."""
    return np.zeros((horizon + 1, horizon), np.float32)


def constant_velocity(horizon: int) -> Floats:
    """Gives the weights that continue the window's mean velocity."""
    weights = stand_still(horizon)
    weights[0] = -np.arange(1, horizon + 1) / (horizon - 1)
    return weights


def apply(weights: Floats, past: Floats) -> Floats:
    return np.asarray(np.ascontiguousarray(past) @ weights[:-1] + weights[-1])


def _moments(windows: Windows, axis: int) -> np.ndarray:
    """Gives the mean products of the past, a constant and the future."""
    windows, total = windows.thinned(MOST_WINDOWS), np.zeros((2 * windows.horizon + 1,) * 2)
    for part in windows.batches(8192):
        both = np.hstack(
            [part.past()[..., axis], np.ones((len(part), 1)), part.future()[..., axis]]
        )
        total += both.T @ both
    return total / len(windows)


def linear_regression(train: Windows, validation: Windows, axis: int = 0) -> Floats:
    """Fits each step by least squares, with the ridge penalty that does best on validation."""
    size = train.horizon + 1
    seen = _moments(train, axis)
    unseen = _moments(validation, axis)
    ridge = np.diag(np.append(np.full(size - 1, seen.diagonal()[: size - 1].mean() + 1e-6), 0))
    fits = [np.linalg.solve(seen[:size, :size] + p * ridge, seen[:size, size:]) for p in PENALTIES]
    errors = [(w * (unseen[:size, :size] @ w - 2 * unseen[:size, size:])).sum() for w in fits]
    return np.asarray(fits[int(np.argmin(errors))], np.float32)
