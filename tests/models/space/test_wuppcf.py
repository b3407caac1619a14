from dataclasses import replace

import numpy as np
import pytest

from models.domain.pitch import Grid, cell_centres
from models.domain.scene import Scene
from models.space.ppcf import ppcf
from models.space.wuppcf import wuppcf
from models.sports import SPORTS
from testkit.data import conformance

ULTIMATE = SPORTS["ultimate"]
CELLS = cell_centres(Grid.over(ULTIMATE.pitch, ULTIMATE.grid))


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


def distance_weight(d):
    return 1 - (sigmoid(0.15 * (d - 40)) + sigmoid(0.07 * (d - 40))) / 8 - sigmoid(2 * (d - 70)) / 2


def marked_from(gap):
    places = {"thrower": (0, 0), "cutter": (12, 3), "marker": (gap, 0), "deep": (25, -9)}
    players = [
        {"id": name, "team": "home" if at < 2 else "away", "x": x, "y": y}
        for at, (name, (x, y)) in enumerate(places.items())
    ]
    fields = {"attacking_team": "home", "direction": "+x", "ball": {"x": 0, "y": 0}}
    return Scene(**fields, holder="thrower", players=players).batch()


def weights(scenes, points):
    arguments = scenes, np.array(points, np.float32), ULTIMATE, ULTIMATE.params
    return (wuppcf(*arguments).values / ppcf(*arguments).values)[0]


@pytest.mark.parametrize("name", ["ultimate-deep", "ultimate-marked"])
@pytest.mark.parametrize("model", [ppcf, wuppcf])
def test_conformance(name, model):
    case = conformance(name)
    maps = model(Scene(**case["scene"]).batch(), CELLS, ULTIMATE, ULTIMATE.params)
    assert maps.values[0] == pytest.approx(np.ravel(case["expected"][model.name]), abs=0.002)
    assert maps.team_value[0] == pytest.approx(maps.values.mean(), abs=1e-5)


def test_the_marker_blocks_only_throws_that_cross_their_arms():
    # A 15 m throw meets arms of 0.5 m; one that passes 0.25 m from the marker is half way out.
    halfway = 15 * np.array([1, 0.25]) / np.hypot(1, 0.25)
    points = np.array([(15, 0), halfway, (9, 12), (-15, 0), (0.5, 0), (31, 0)])
    screens = [(1 + sigmoid(-6)) / 2, 0.75, 1, 1, 1, 1]
    unscreened = distance_weight(np.linalg.norm(points, axis=1))
    assert weights(marked_from(1), points) == pytest.approx(unscreened * screens, abs=1e-3)
    assert weights(marked_from(3.1), points) == pytest.approx(unscreened, abs=1e-3)


def test_at_position_is_the_map_where_each_player_stands():
    scenes = marked_from(1)
    maps = wuppcf(scenes, scenes.positions[0], ULTIMATE, ULTIMATE.params)
    assert maps.at_position == pytest.approx(maps.values, abs=1e-6)


def test_nobody_marks_a_disc_in_flight():
    scenes = marked_from(1)
    in_flight = replace(scenes, holder=np.zeros_like(scenes.holder))
    assert weights(in_flight, [(15, 0)]) == pytest.approx(distance_weight(15), abs=1e-3)
