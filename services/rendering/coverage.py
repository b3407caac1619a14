"""How much of a map rests on players who were seen."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from models.domain.match import Frames
from models.domain.types import Floats
from models.space.totals import FrameValues
from models.sports import SPORTS, SportName


@dataclass(frozen=True)
class Coverage:
    seen: Annotated[int, Field(description="players whose positions were tracked")]
    estimated: Annotated[int, Field(description="players who were off camera, and are estimated")]
    absent: Annotated[int, Field(description="how many fewer the map has than two full teams")]
    error: Annotated[
        float | None, Field(description="metres by which an estimate is expected to be out")
    ]
    visible_area: Annotated[
        list[tuple[float, float]] | None,
        Field(description="the corners of a freeze frame's view; the map means little outside it"),
    ]

    @classmethod
    def of(cls, sport: SportName, share: Floats, view: FrameValues, row: int) -> "Coverage":
        """`share` is one map's, and `view` has any of the arrays that `view_arrays` gives."""
        present = len(share) - int(np.count_nonzero(np.isnan(share)))
        errors = [error for error in errors_at(view, row) if error]
        area = view["visible_area"][row].tolist() if "visible_area" in view else []
        corners = [(round(x, 2), round(y, 2)) for x, y in area if not math.isnan(x)]
        return cls(
            seen=present - len(errors),
            estimated=len(errors),
            absent=max(0, 2 * SPORTS[sport].team_size - present),
            error=round(sum(errors) / len(errors), 2) if errors else None,
            visible_area=corners or None,
        )


def errors_at(view: FrameValues, row: int) -> list[float]:
    """Give each player's expected error, or nothing if nobody is estimated."""
    return list(view["position_error"][row].tolist()) if "position_error" in view else []


def view_arrays(frames: Frames, rows: slice | np.ndarray = np.s_[:]) -> FrameValues:
    """Give what a map's coverage needs of its frame. Fully tracked frames need nothing."""
    arrays: FrameValues = {}
    if (errors := frames.position_error[rows]).view(np.uint16).any():
        arrays["position_error"] = errors
    if frames.visible_area.size:
        arrays["visible_area"] = frames.visible_area[rows]
    return arrays
