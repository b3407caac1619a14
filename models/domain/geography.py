"""Converts between pitch metres and longitude and latitude."""

import numpy as np

from models.domain.options import Place
from models.domain.pitch import Pitch
from models.domain.types import InputError, Times

METRES_PER_DEGREE = 111_320
ECCENTRICITY_SQUARED = 0.00669438
_CORNERS = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) / 2


def to_degrees(corners: tuple[Place, ...], pitch: Pitch) -> Times:
    """Fits the 3 × 2 matrix that takes (x, y, 1) to (longitude, latitude) to the corners."""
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


def to_pitch(degrees: Times, corners: tuple[Place, ...], pitch: Pitch) -> Times:
    """Converts points × (longitude, latitude) to metres from the centre."""
    matrix = to_degrees(corners, pitch)
    return np.asarray((degrees - matrix[2]) @ np.linalg.inv(matrix[:2]))


def _east_and_north(corners: tuple[Place, ...]) -> Times:
    """Gives metres from the corners' centre, on the WGS 84 ellipsoid."""
    degrees = np.array([(corner.lon, corner.lat) for corner in corners])
    latitude = np.radians(degrees[:, 1].mean())
    bulge = 1 - ECCENTRICITY_SQUARED * np.sin(latitude) ** 2
    scale = np.array([np.cos(latitude), (1 - ECCENTRICITY_SQUARED) / bulge]) / np.sqrt(bulge)
    return np.asarray((degrees - degrees.mean(0)) * scale * METRES_PER_DEGREE)


def survey(corners: tuple[Place, ...]) -> tuple[tuple[Place, ...], Pitch]:
    """Puts corners anticlockwise with a long side first, and gives the pitch that they span.

    The first corner given stays at the −x end.
    """
    metres = _east_and_north(corners)
    order = np.argsort(np.arctan2(metres[:, 1], metres[:, 0]))
    order = np.roll(order, -order.tolist().index(0))
    sides = np.linalg.norm(metres[np.roll(order, -1)] - metres[order], axis=1)
    if sides[::2].sum() < sides[1::2].sum():
        order, sides = np.roll(order, -1), np.roll(sides, -1)
    length, width = sides[::2].mean(), sides[1::2].mean()
    diagonals = np.linalg.norm(metres[order[:2]] - metres[order[2:]], axis=1)
    uneven = np.abs([*(sides[:2] - sides[2:]), diagonals[0] - diagonals[1]]).max()
    if not (5 <= width <= 150 and length <= 200) or uneven > 0.1 * length:
        shown = ", ".join(f"{side:.0f}" for side in sides)
        raise InputError(
            f"options.pitch_corners: with sides of {shown} m, these are no pitch's corners. "
            "Check that lat and lon are not swapped"
        )
    pitch = Pitch(length=round(length, 2), width=round(width, 2))
    return tuple(corners[at] for at in order), pitch
