"""Pitch metres to longitude and latitude."""

import numpy as np

from models.options import Place
from models.pitch import Pitch
from models.types import InputError, Times

METRES_PER_DEGREE = 111_320
_CORNERS = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) / 2


def to_degrees(corners: tuple[Place, ...], pitch: Pitch) -> Times:
    """The 3 × 2 matrix that takes (x, y, 1) to (longitude, latitude), fitted to the corners."""
    metres = np.column_stack([_CORNERS * (pitch.length, pitch.width), np.ones(4)])
    return np.asarray(np.linalg.lstsq(metres, [(c.lon, c.lat) for c in corners])[0])


def check_corners(corners: tuple[Place, ...], pitch: Pitch) -> None:
    """Corners in the wrong order would draw every map sideways."""
    axes = to_degrees(corners, pitch)[:2] * (np.cos(np.radians(corners[0].lat)), 1)
    stretch = np.linalg.norm(axes, axis=1) * METRES_PER_DEGREE
    if np.abs(stretch - 1).max() > 0.2:
        length, width = stretch * (pitch.length, pitch.width)
        raise InputError(
            f"options.pitch_corners: these span {length:.0f} × {width:.0f} m, but the pitch is "
            f"{pitch.length:g} × {pitch.width:g} m. Go round the pitch from (−x, −y), along its "
            "length first, or set options.pitch"
        )
