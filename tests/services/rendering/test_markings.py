import numpy as np
import pytest
import shapely

from models.domain.pitch import Pitch
from models.space.map_models import MAP_MODELS
from models.sports import SPORTS
from services.rendering.heat import colours
from services.rendering.legend import LEGEND
from services.rendering.markings import markings


def paint(sport, pitch=None):
    marks = markings(sport, pitch or SPORTS[sport].pitch)
    lines = [shapely.LineString(line.points) for line in marks.lines]
    return shapely.GeometryCollection([*lines, *map(shapely.Point, marks.spots)])


def crossings(sport, y, pitch=None):
    """How far from the left end each line is met, on a walk along the left half."""
    end = (pitch or SPORTS[sport].pitch).length / 2
    met = paint(sport, pitch).intersection(shapely.LineString([(-end, y), (0, y)]))
    return sorted({round(x + end, 2) for x, _ in shapely.get_coordinates(met)})


@pytest.mark.parametrize(
    ("sport", "pitch", "y", "expected"),
    [
        ("soccer", None, 0, [0, 5.5, 11, 16.5, 20.15, 43.35, 52.5]),
        ("soccer", Pitch(length=100, width=64), 20, [0, 16.5, 50]),
        ("ultimate", None, 0, [0, 18.29, 36.58, 54.865]),
        ("ultimate", Pitch(length=100, width=37), 0, [0, 18, 36, 50]),
        ("rugby", None, 10, [0, 5, 22, 40, 50]),
    ],
)
def test_lines_are_where_the_laws_put_them(sport, pitch, y, expected):
    assert crossings(sport, y, pitch) == pytest.approx(expected, abs=0.011)


@pytest.mark.parametrize(
    ("pitch", "free_throw", "three"),
    [(None, 5.79, 1.6 + 7.24), (Pitch(length=28, width=15), 5.8, 1.575 + 6.75)],
)
def test_a_court_is_the_nbas_or_fibas_by_its_size(pitch, free_throw, three):
    met = np.array(crossings("basketball", 0, pitch))
    assert np.abs(met - free_throw).min() < 0.006 and np.abs(met - three).min() < 0.006


@pytest.mark.parametrize("sport", SPORTS)
def test_lines_of_any_pitch_are_symmetric_and_in_the_picture(sport):
    for length, width in np.random.default_rng(0).uniform(5, (200, 150), (15, 2)):
        pitch = Pitch(length=length, width=width)
        points = shapely.get_coordinates(paint(sport, pitch))
        reach = np.array([length, width]) / 2 + markings(sport, pitch).margin
        assert (np.abs(points) < reach).all()
        mirrored = shapely.MultiPoint(points * -1)
        assert shapely.hausdorff_distance(shapely.MultiPoint(points), mirrored) < 0.01


@pytest.mark.parametrize("model", MAP_MODELS)
def test_a_ramp_can_be_read_without_telling_red_from_green(model):
    scale = LEGEND.models[model]
    red, green, blue = (colours(scale)[::15, :3] / 255).T ** 2.2
    lightness, blueness = 0.2126 * red + 0.7152 * green + 0.0722 * blue, blue - (red + green) / 2
    assert (np.diff(blueness if scale.two_sided else -lightness) > -0.02).all()
    assert np.ptp(blueness if scale.two_sided else lightness) > 0.6
