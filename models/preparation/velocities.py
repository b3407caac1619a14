"""Computes velocities from tracks with gaps, spikes and jumps."""

import numpy as np
from numpy.typing import NDArray

from models.domain.match import Recording, period_slices
from models.domain.quality import Quality
from models.domain.types import Floats, Times
from models.kernels.jit import inlined, kernel

TOP_SPEED = 12.5  # m/s; nobody runs faster
JITTER = 0.5  # m of tracking noise allowed on top of that in one step
HALF_WINDOW = 0.2  # s each side of a frame
LONGEST_STEP = 0.5  # s, or three frames if that is longer
SETTLING = 0.8  # s after a player comes into a camera's view, or before they leave it
TOP_ACCELERATION = 6.0  # m/s², on average over that time


def frame_interval(recording: Recording) -> float | None:
    """Gives the seconds between frames, ignoring dropped samples and rounded times."""
    steps = np.diff(recording.time)[np.diff(recording.period) == 0]
    if not len(steps):
        return None
    typical = np.quantile(steps, 0.5, method="lower")
    return float(steps[np.abs(steps - typical) <= 0.45 * typical].mean())


@inlined
def _reachable(time: Times, positions: Floats, a: int, b: int, p: int) -> bool:
    """A step with a missing position at either end counts as unreachable."""
    dx, dy = positions[b, p, 0] - positions[a, p, 0], positions[b, p, 1] - positions[a, p, 1]
    return bool(dx * dx + dy * dy <= (TOP_SPEED * (time[b] - time[a]) + JITTER) ** 2)


@inlined
def _velocity(time: Times, positions: Floats, a: int, b: int, p: int) -> tuple[float, float]:
    dx, dy = positions[b, p, 0] - positions[a, p, 0], positions[b, p, 1] - positions[a, p, 1]
    seconds = max(time[b] - time[a], np.sqrt(dx * dx + dy * dy) / TOP_SPEED)
    return dx / seconds, dy / seconds


@kernel
def _mend_spikes(time: Times, positions: Floats, longest_step: float) -> int:
    mended = 0
    for f in range(1, len(time) - 1):
        if time[f + 1] - time[f - 1] > 2 * longest_step:
            continue
        along = (time[f] - time[f - 1]) / (time[f + 1] - time[f - 1])
        for p in range(positions.shape[1]):
            if (
                not _reachable(time, positions, f - 1, f, p)
                and not _reachable(time, positions, f, f + 1, p)
                and _reachable(time, positions, f - 1, f + 1, p)
                and not np.isnan(positions[f, p, 0])
            ):
                for axis in range(2):
                    before, after = positions[f - 1, p, axis], positions[f + 1, p, axis]
                    positions[f, p, axis] = before + along * (after - before)
                mended += 1
    return mended


@kernel
def _differentiate(
    time: Times, positions: Floats, span: int, longest_step: float, velocities: Floats
) -> int:
    """Takes a central difference over `span` frames each way, or fewer at a stretch's ends."""
    frames, players = positions.shape[:2]
    first, last = np.zeros(players, np.intp), np.zeros(players, np.intp)
    jumps = 0
    for f in range(frames):
        for p in range(players):
            if last[p] < f:
                first[p] = last[p] = f
                seen = not np.isnan(positions[f - 1, p, 0] + positions[f, p, 0])
                jumps += seen and time[f] - time[f - 1] <= longest_step
            while (
                last[p] < min(f + span, frames - 1)
                and time[last[p] + 1] - time[last[p]] <= longest_step
                and _reachable(time, positions, last[p], last[p] + 1, p)
            ):
                last[p] += 1
            a, b = max(first[p], f - span), last[p]
            if a < b:
                velocities[f, p, 0], velocities[f, p, 1] = _velocity(time, positions, a, b, p)
    return jumps


@kernel
def _limit_edge_speeds(time: Times, positions: Floats, velocities: Floats) -> None:
    """A broadcast tracker slides a player into place, far faster than they are running."""
    for f in range(1, len(time)):
        for p in range(positions.shape[1]):
            appears = np.isnan(positions[f - 1, p, 0])
            if appears == np.isnan(positions[f, p, 0]):
                continue
            edge, way = (f, 1) if appears else (f - 1, -1)
            inner = edge
            while (
                0 <= inner + way < len(time)
                and abs(time[inner + way] - time[edge]) <= SETTLING + 1e-6
                and not np.isnan(positions[inner + way, p, 0])
            ):
                inner += way
            most = np.hypot(velocities[inner, p, 0], velocities[inner, p, 1])
            for g in range(inner - way, edge - way, -way):
                speed = np.hypot(velocities[g, p, 0], velocities[g, p, 1])
                most = min(speed, most + TOP_ACCELERATION * abs(time[g] - time[g + way]))
                if most < speed:
                    for axis in range(2):
                        velocities[g, p, axis] *= most / speed


@kernel
def trailing_velocities(time: Times, positions: Floats, first: int) -> Floats:
    """Give the velocities of the rows from `first`, each from the HALF_WINDOW before it."""
    velocities = np.zeros((len(time) - first, positions.shape[1], 2), np.float32)
    for f in range(first, len(time)):
        for p in range(positions.shape[1]):
            a = f
            while (
                a > 0
                and time[f] - time[a - 1] <= (LONGEST_STEP if a == f else HALF_WINDOW) + 1e-6
                and _reachable(time, positions, a - 1, a, p)
            ):
                a -= 1
            if a < f:
                velocities[f - first, p] = _velocity(time, positions, a, f, p)
    return velocities


def mend_and_differentiate(
    recording: Recording, interval: float, quality: Quality
) -> tuple[Floats, NDArray[np.float16]]:
    """Return the positions without one-frame spikes, and velocities, which are 0 off any track."""
    mended = recording.positions.copy()
    velocities = np.empty(mended.shape, np.float16)
    span = max(1, int(HALF_WINDOW / interval + 0.49))
    longest_step = max(LONGEST_STEP, 3 * interval)
    for _, rows in period_slices(recording.period):
        time = recording.time[rows]
        positions = mended[rows]
        exact = np.zeros(positions.shape, np.float32)
        spikes = _mend_spikes(time, positions, longest_step)
        quality.note("spikes", "repaired", spikes, "one-frame position spikes, interpolated")
        jumps = _differentiate(time, positions, span, longest_step, exact)
        _limit_edge_speeds(time, positions, exact)
        velocities[rows] = exact
        quality.note(
            "jumps", "repaired", jumps, "impossible steps; no velocity is taken across one"
        )
    quality.note(
        "velocities",
        "inferred",
        len(velocities) if recording.players else 0,
        f"frames with velocities from the positions {span * interval:.2g} s to each side",
    )
    return mended, velocities
