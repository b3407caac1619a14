"""A map as RFC 7946 GeoJSON: filled contour bands, or a polygon for each cell."""

import math
from itertools import pairwise
from typing import Any, Literal

import contourpy
import numpy as np
from pydantic import BaseModel, ConfigDict

from models.domain.pitch import Grid
from models.domain.types import Times
from services.rendering.map_json import Map

Shape = Literal["contours", "cells"]
Feature = dict[str, Any]


class Polygon(BaseModel):
    type: Literal["Polygon"]
    coordinates: list[list[tuple[float, float]]]


class MapFeature(BaseModel):
    type: Literal["Feature"]
    geometry: Polygon
    properties: dict[str, float]


class FeatureCollection(BaseModel):
    """A band's properties are `lower`, `upper` and `value`; a cell's `row`, `column` and `value`.

    The collection also has every member of a map but `values`.
    """

    model_config = ConfigDict(extra="allow")

    type: Literal["FeatureCollection"]
    units: Literal["metres", "degrees"]
    features: list[MapFeature]


class _Plane:
    """A plane gives pitch metres as they are, or as longitude and latitude."""

    def __init__(self, to_degrees: Times | None) -> None:
        self._matrix = to_degrees
        self._mirrors = to_degrees is not None and np.linalg.det(to_degrees[:2]) < 0

    def rings(self, points: Times) -> Times:
        """`points` is … × points × 2. A mirrored ring is reversed, to keep its winding."""
        if self._matrix is None:
            return points.round(6)
        degrees = points @ self._matrix[:2] + self._matrix[2]
        return np.ascontiguousarray(degrees[..., ::-1, :] if self._mirrors else degrees)


def _feature(rings: Any, **properties: Any) -> Feature:
    geometry = {"type": "Polygon", "coordinates": rings}
    return {"type": "Feature", "geometry": geometry, "properties": properties}


def _edges(grid: Grid) -> tuple[Times, Times]:
    x = grid.x0 + grid.dx * (np.arange(grid.nx + 1) - 0.5)
    return x, grid.y0 + grid.dy * (np.arange(grid.ny + 1) - 0.5)


def _cells(surface: Map, plane: _Plane) -> list[Feature]:
    x, y = _edges(surface.grid)
    row, column = np.indices(surface.values.shape).reshape(2, -1, 1)
    corners = np.stack(
        [x[column + np.array([0, 1, 1, 0, 0])], y[row + np.array([0, 0, 1, 1, 0])]], -1
    )
    rings = plane.rings(corners)[:, None]
    nx = surface.grid.nx
    return [
        _feature(rings[cell], row=cell // nx, column=cell % nx, value=value)
        for cell, value in enumerate(surface.values.ravel())
    ]


def round_ceiling(peak: float) -> float:
    """Give the first of 1, 2 and 5 times a power of ten that covers the peak."""
    if peak < 1e-20:
        return 1
    power = 10.0 ** math.floor(math.log10(peak))
    return next(step * power for step in (1, 2, 5, 10) if step * power >= peak * (1 - 1e-6))


def _bands(surface: Map, plane: _Plane, bands: int) -> list[Feature]:
    top = round_ceiling(float(surface.values.max()))
    z = np.pad(surface.values.astype(np.float64), 1, mode="edge") * (bands / top)
    # A value on a level would pinch a ring to a point or a line, which is not a valid polygon.
    band = np.clip(np.floor(z), 0, bands - 1)
    z = band + np.clip(z - band, 1e-3, 1 - 1e-3)
    # The outer cells' values reach to the edge of the pitch.
    x, y = (np.concatenate([e[:1], (e[:-1] + e[1:]) / 2, e[-1:]]) for e in _edges(surface.grid))
    contours = contourpy.contour_generator(x, y, z, fill_type="OuterOffset")
    features = []
    for level in range(bands):
        lower, value, upper = (float(f"{top * (level + at) / bands:.6g}") for at in (0, 0.5, 1))
        polygons: Any = contours.filled(level, level + 1)
        for points, offsets in zip(*polygons, strict=True):
            rings = [plane.rings(points[start:stop]) for start, stop in pairwise(offsets)]
            features.append(_feature(rings, lower=lower, upper=upper, value=value))
    return features


def feature_collection(
    surface: Map, shape: Shape, bands: int, to_degrees: Times | None = None
) -> dict[str, Any]:
    plane = _Plane(to_degrees)
    features = _cells(surface, plane) if shape == "cells" else _bands(surface, plane, bands)
    members = {name: value for name, value in vars(surface).items() if name != "values"}
    units = "metres" if to_degrees is None else "degrees"
    return {"type": "FeatureCollection", "units": units, **members, "features": features}
