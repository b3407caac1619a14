"""The shapes from which a sport builds its markings, in metres from the centre of the pitch."""

import numpy as np
from pydantic import BaseModel, Field

XY = tuple[float, float]
FOOT = 0.3048
YARD = 0.9144


class Line(BaseModel):
    points: list[XY]
    dashed: bool = False
    heavy: bool = Field(default=False, description="a goal, a backboard or a crossbar")


# The lines and the spots of the half at +x. The other half is its mirror image.
HalfMarkings = tuple[list[Line], list[XY]]


def polyline(*points: XY, dashed: bool = False, heavy: bool = False) -> Line:
    return Line(points=list(points), dashed=dashed, heavy=heavy)


def arc(x: float, y: float, radius: float, start: float, end: float, dashed: bool = False) -> Line:
    turn = np.linspace(start, end, 33)
    points = np.stack([x + radius * np.cos(turn), y + radius * np.sin(turn)], 1)
    return Line(points=points.round(3).tolist(), dashed=dashed)


def across(x: float, side: float, dashed: bool = False, heavy: bool = False) -> Line:
    return polyline((x, -side), (x, side), dashed=dashed, heavy=heavy)


def box(x: float, to: float, side: float, heavy: bool = False) -> Line:
    """Draws three sides of a rectangle that is open at `x`."""
    return polyline((x, -side), (to, -side), (to, side), (x, side), heavy=heavy)
