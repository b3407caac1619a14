"""A window of maps, as pictures and playback show them."""

from dataclasses import dataclass

from models.domain.pitch import Grid
from models.domain.types import Floats
from models.space.totals import FrameValues


@dataclass(frozen=True)
class MapWindow:
    grid: Grid
    series: FrameValues
    values: Floats  # maps × rows × columns
    component: str | None = None
