import numpy as np
import pytest
import shapely

from models.domain.pitch import Grid, GridSize, Pitch, cell_centres
from services.rendering.geojson import feature_collection
from services.rendering.map_json import Map

PITCH = Pitch(length=105, width=68)


def features(values, shape, bands=10):
    values = np.asarray(values, np.float32)
    grid = Grid.over(PITCH, GridSize(nx=values.shape[1], ny=values.shape[0]))
    surface = Map("ppcf", 1, 0.0, "home", grid, values, float(values.mean()), [], [])
    found = feature_collection(surface, shape, bands)["features"]
    rings = [feature["geometry"]["coordinates"] for feature in found]
    polygons = np.array([shapely.Polygon(outer, holes) for outer, *holes in rings])
    assert shapely.is_valid(polygons).all()
    assert all(p.exterior.is_ccw and not any(h.is_ccw for h in p.interiors) for p in polygons)
    return grid, polygons, [feature["properties"] for feature in found]


@pytest.mark.parametrize("seed", range(12))
def test_bands_of_rough_maps_tile_the_pitch_and_hold_their_cells(seed):
    rng = np.random.default_rng(seed)
    # Tenths lie exactly on the levels, which is where contours pinch.
    values = rng.random(rng.integers(1, 14, 2)).round(1 + seed % 2 * 3) * 10.0 ** -(seed % 3 * 2)
    grid, polygons, bands = features(values, "contours")
    assert shapely.area(polygons).sum() == pytest.approx(105 * 68)
    assert shapely.union_all(polygons).area == pytest.approx(105 * 68)
    for centre, value in zip(cell_centres(grid), values.ravel(), strict=True):
        band = bands[shapely.distance(polygons, shapely.Point(centre)).argmin()]
        assert band["lower"] * (1 - 1e-5) <= value <= band["upper"] * (1 + 1e-5)


def test_each_bands_area_is_that_of_its_cells():
    x, y = np.meshgrid(np.linspace(-1, 1, 100), np.linspace(-1, 1, 64))
    values = np.exp(-3 * (x - 0.3) ** 2 - 5 * y**2)
    grid, polygons, bands = features(values, "contours", 5)
    areas = np.bincount([round(5 * band["lower"]) for band in bands], shapely.area(polygons))
    cells = np.histogram(values, 5, (0, 1))[0] * grid.dx * grid.dy
    assert areas == pytest.approx(cells, rel=0.03)


def test_cells_are_the_grid():
    values = np.random.default_rng(0).random((4, 7))
    grid, polygons, cells = features(values, "cells")
    assert shapely.area(polygons) == pytest.approx(grid.dx * grid.dy)
    centres = shapely.get_coordinates(shapely.centroid(polygons))
    assert centres == pytest.approx(cell_centres(grid), abs=1e-4)
    assert [cell["value"] for cell in cells] == pytest.approx(values.ravel())
