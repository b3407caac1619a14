"""Converts a file's unit and origin to metres from the centre."""

from dataclasses import dataclass

import numpy as np

from models.domain.match import Recording
from models.domain.options import Origin, Unit
from models.domain.pitch import Pitch
from models.domain.types import Floats, InputError, Times
from services.readers.parsing.source import Source

_METRES = {"m": 1, "cm": 0.01, "mm": 0.001, "ft": 0.3048, "yd": 0.9144}
_FIX = "Set options.unit, options.origin or options.pitch to match the file"
SURROUND = 5.0  # m beyond the lines where play still happens
FAR = 100.0  # m beyond the lines: a placeholder for "not seen", such as 9999
SAMPLES = 2000


@dataclass(frozen=True)
class Axes:
    scale: Times
    shift: Times

    @classmethod
    def of(cls, unit: Unit, origin: Origin, pitch: Pitch) -> "Axes":
        size = np.array([pitch.length, pitch.width])
        scale = size if unit == "normalized" else np.full(2, float(_METRES[unit]))
        flip = np.array([1, -1 if origin == "top-left" else 1])
        return cls(
            scale * flip, np.zeros(2) if origin in ("centre", "center") else -size / 2 * flip
        )

    def convert(self, points: Floats) -> None:
        """Converts, in place, any array whose last axis is x and y."""
        if (self.scale != 1).any() or self.shift.any():
            for axis in range(2):
                metres = points[..., axis] * self.scale[axis] + self.shift[axis]
                points[..., axis] = metres.round(4)  # finer than that is float32's own error


def check_plausible(points: Floats, names: str, pitch: Pitch, players: bool) -> None:
    """Refuse points × 2 that plainly are not metres from the centre of this pitch."""
    points = points[~np.isnan(points).any(1)]
    if not len(points):
        return
    low, high = points.min(0), points.max(0)
    spans = (
        f"{names}: x runs from {low[0]:.4g} to {high[0]:.4g} and y from {low[1]:.4g} to "
        f"{high[1]:.4g}, which is not metres from the centre of a {pitch.length:g} × "
        f"{pitch.width:g} m pitch. {_FIX}"
    )
    outside = (np.abs(points) > np.array([pitch.length, pitch.width]) / 2 + SURROUND).any(1).mean()
    from_corner = low.min() > -SURROUND and outside > 0.02
    tiny = players and (np.abs(points) < 1.5).all(1).mean() > 0.98
    if outside > 0.25 or from_corner or tiny:
        raise InputError(spans)


def to_metres(recording: Recording, axes: Axes, source: Source) -> None:
    """Convert in place, drop placeholders, and refuse a file that is plainly on other axes."""
    axes.convert(recording.positions)
    axes.convert(recording.ball)
    tracked = recording.positions if recording.players else recording.ball
    sample = tracked[:: max(1, len(tracked) // SAMPLES)].reshape(-1, 2)
    names = " and ".join(file.name for file in source.with_role("tracking"))
    check_plausible(sample, names, source.pitch, len(recording.players) > 2)
    for points in (recording.positions, recording.ball):
        far = np.abs(points) > source.pitch.length / 2 + FAR
        if far.any():
            lost = far.any(-1)
            points[lost] = np.nan
            detail = f"positions more than {FAR:g} m off the pitch"
            source.quality.note("far_points", "dropped", int(lost.sum()), detail)
