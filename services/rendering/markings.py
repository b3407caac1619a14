"""Each sport's lines, in pitch metres. Pictures and the viewer both draw these."""

from collections.abc import Callable
from math import acos, asin, pi

import numpy as np
from pydantic import BaseModel, Field

from models.domain.pitch import Pitch
from models.sports import SPORTS, SportName

XY = tuple[float, float]
FOOT, YARD = 0.3048, 0.9144


class Line(BaseModel):
    points: list[XY]
    dashed: bool = False
    heavy: bool = Field(default=False, description="a goal, a backboard or a crossbar")


class Markings(BaseModel):
    pitch: Pitch
    margin: XY = Field(description="the room to leave beyond the ends and the sides")
    player_radius: float = Field(description="of a marker that suits the pitch's size")
    lines: list[Line]
    spots: list[XY]


Half = tuple[list[Line], list[XY]]  # at +x; the other half is its mirror image


def _line(*points: XY, dashed: bool = False, heavy: bool = False) -> Line:
    return Line(points=list(points), dashed=dashed, heavy=heavy)


def _arc(x: float, y: float, radius: float, start: float, end: float, dashed: bool = False) -> Line:
    turn = np.linspace(start, end, 33)
    points = np.stack([x + radius * np.cos(turn), y + radius * np.sin(turn)], 1)
    return Line(points=points.round(3).tolist(), dashed=dashed)


def _across(x: float, side: float, dashed: bool = False, heavy: bool = False) -> Line:
    return _line((x, -side), (x, side), dashed=dashed, heavy=heavy)


def _box(x: float, to: float, side: float, heavy: bool = False) -> Line:
    """Three sides, open at `x`."""
    return _line((x, -side), (to, -side), (to, side), (x, side), heavy=heavy)


def _soccer(end: float, side: float) -> Half:
    """Law 1 of the IFAB's Laws of the Game."""
    arc = acos(5.5 / 9.15)
    return [
        _across(0, side),
        _arc(0, 0, 9.15, -pi / 2, pi / 2),
        _box(end, end - 16.5, 20.16),
        _box(end, end - 5.5, 9.16),
        _box(end, end + 1.5, 3.66, heavy=True),
        _arc(end - 11, 0, 9.15, pi - arc, pi + arc),
        _arc(end, side, 1, pi, 1.5 * pi),
        _arc(end, -side, 1, pi / 2, pi),
    ], [(0, 0), (end - 11, 0)]


def _basketball(end: float, side: float) -> Half:
    """The NBA's court, or FIBA's where the length is nearer 28 m than 94 ft."""
    nba = 1.6, 23.75 * FOOT, 22 * FOOT, 19 * FOOT, 8 * FOOT, 6 * FOOT, 4 * FOOT
    fiba = 1.575, 6.75, 6.6, 5.8, 2.45, 1.8, 1.25
    inset, three, corner, lane, lane_side, circle, restricted = nba if end > 14.16 else fiba
    basket, bend = end - inset, asin(corner / three)
    arc = _arc(basket, 0, three, pi - bend, pi + bend)
    return [
        _across(0, side),
        _arc(0, 0, circle, -pi / 2, pi / 2),
        _line((end, corner), *arc.points, (end, -corner)),
        _box(end, end - lane, lane_side),
        _arc(end - lane, 0, circle, pi / 2, 1.5 * pi),
        _arc(end - lane, 0, circle, -pi / 2, pi / 2, dashed=True),
        _arc(basket, 0, restricted, pi / 2, 1.5 * pi),
        _arc(basket, 0, 0.23, 0, 2 * pi),
        _across(basket + 0.38, 0.91, heavy=True),
    ], []


def _ultimate(end: float, side: float) -> Half:
    """End zones of 20 yards, or of 18 m on a WFDF field, with brick marks as far again."""
    zone = 20 * YARD if end > 50.2 else 18
    return [_across(end - zone, side, heavy=True)], [(0, 0), (end - 2 * zone, 0)]


def _rugby(end: float, side: float) -> Half:
    """Rugby union, Law 1. The pitch's length runs from try line to try line."""
    dashes = [
        _line((0, y), (end - 5, y), dashed=True)
        for inset in (5, 15)
        for y in (side - inset, inset - side)
    ]
    return [
        _across(0, side),
        _across(10, side, dashed=True),
        _across(end - 22, side),
        _across(end - 5, side, dashed=True),
        *dashes,
        _box(end, end + 6, side),
        _across(end, 2.8, heavy=True),
    ], [(end, -2.8), (end, 2.8)]


# What draws a half, and how far its lines reach beyond the end of the pitch.
_HALVES: dict[SportName, tuple[Callable[[float, float], Half], float]] = {
    "soccer": (_soccer, 1.5),
    "basketball": (_basketball, 0),
    "ultimate": (_ultimate, 0),
    "rugby": (_rugby, 6),
}
_SMALLEST = 0.7  # of the sport's own pitch; on less, lines of full size would cross each other


def markings(sport: SportName, pitch: Pitch) -> Markings:
    own, (half, beyond) = SPORTS[sport].pitch, _HALVES[sport]
    end, side = pitch.length / 2, pitch.width / 2
    scale = min(pitch.length / own.length, pitch.width / own.width)
    scale = 1 if scale >= _SMALLEST else scale
    lines, spots = half(end / scale, side / scale)
    lines.append(_box(0, end / scale, side / scale))

    def placed(points: list[XY], sign: int) -> list[XY]:
        return [(round(sign * x * scale, 3), round(y * scale, 3)) for x, y in points]

    # Lines that lie on the halfway line are their own mirror image.
    both = [(line, sign) for line in lines for sign in (1, -1) if sign > 0 or _leaves_half(line)]
    size = max(pitch.length, 1.5 * pitch.width)
    return Markings(
        pitch=pitch,
        margin=(beyond * scale + 0.02 * size, 0.02 * size),
        player_radius=0.0115 * size + 0.08,
        lines=[line.model_copy(update={"points": placed(line.points, s)}) for line, s in both],
        spots=sorted({*placed(spots, 1), *placed(spots, -1)}),
    )


def _leaves_half(line: Line) -> bool:
    return any(x for x, _ in line.points)
