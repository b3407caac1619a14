"""The pitch and the cell-centred grids that cover it."""

from functools import lru_cache

import numpy as np
from pydantic import BaseModel, Field

from models.domain.types import Floats, Schema


class Pitch(Schema):
    """Sizes are in metres. The origin is at the centre, with x along the length."""

    length: float = Field(ge=5, le=200)
    width: float = Field(ge=5, le=150)


class GridSize(Schema):
    nx: int = Field(ge=1)
    ny: int = Field(ge=1)


class Grid(BaseModel, frozen=True):
    """`x0, y0` is the centre of the first cell, at the lowest x and y."""

    nx: int
    ny: int
    x0: float
    y0: float
    dx: float
    dy: float

    @classmethod
    def over(cls, pitch: Pitch, size: GridSize) -> "Grid":
        dx, dy = pitch.length / size.nx, pitch.width / size.ny
        x0, y0 = (dx - pitch.length) / 2, (dy - pitch.width) / 2
        return cls(nx=size.nx, ny=size.ny, x0=x0, y0=y0, dx=dx, dy=dy)

    @property
    def cells(self) -> int:
        return self.nx * self.ny


@lru_cache(maxsize=16)
def cell_centres(grid: Grid) -> Floats:
    """Gives the centres as cells × 2, row by row from the lowest y."""
    x, y = np.meshgrid(
        grid.x0 + grid.dx * np.arange(grid.nx), grid.y0 + grid.dy * np.arange(grid.ny)
    )
    return np.stack([x.ravel(), y.ravel()], axis=1).astype(np.float32)
