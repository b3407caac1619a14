"""What every map model accepts, and what a plain NumPy model gets for nothing."""

from dataclasses import replace

import numpy as np
import pytest

from models.domain.scenes import Scenes
from models.domain.types import InputError
from models.space.map_models import MAP_MODELS
from models.space.model import numpy_model
from models.space.passing import pass_at
from models.space.pbcf import pbcf_at
from models.sports import SPORTS

SOCCER = SPORTS["soccer"]
RNG = np.random.default_rng(0)
POINTS = RNG.integers(-30, 30, (70, 2)).astype(np.float32)
SCENES = Scenes(
    player_ids=list("abcd"),
    positions=[[(0, 0), (-10, 5), (20, 0), (np.nan, np.nan)], [(3, 1), (-9, 5), (20, 2), (9, 9)]],
    velocities=RNG.integers(-3, 3, (2, 4, 2)),
    ball=[(0, 0), (3, 1)],
    attacking=[[1, 1, 0, 0]] * 2,
    keeper=[[0, 0, 1, 0]] * 2,
    holder=[[1, 0, 0, 0]] * 2,
    direction=[1, -1],
    restart=[0, 0],
)
FORMS = {
    "float64": lambda array: array.astype(np.float64),
    "float16": lambda array: array.astype(np.float16),
    "big-endian": lambda array: array.astype(">f4"),
    "Fortran order": np.asfortranarray,
    "strided": lambda array: array.repeat(2, -1)[..., ::2],
    "read-only": lambda array: np.broadcast_to(array, array.shape),
    "lists": lambda array: array.tolist(),
}


@numpy_model("nearest", "Nearest player", "Who is nearest")
def nearest(scenes, points, sport, params):
    gaps = np.linalg.norm(points[:, None] - scenes.positions[:, :, None], axis=3)
    return gaps == np.nanmin(gaps, axis=1, keepdims=True)


def run(model, scenes=SCENES, points=POINTS):
    return model(scenes, points, SOCCER, SOCCER.params)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("model", [*MAP_MODELS.values(), nearest], ids=lambda model: model.name)
def test_any_type_and_layout_gives_the_same_maps(model, form):
    arrays = {name: FORMS[form](a) for name, a in vars(SCENES).items() if name != "player_ids"}
    maps = run(model, replace(SCENES, **arrays), FORMS[form](POINTS))
    np.testing.assert_equal(vars(maps), vars(run(model)))


@pytest.mark.parametrize("model", [pass_at, pbcf_at])
def test_each_frames_own_points_may_be_float64(model):
    points = POINTS[None]
    assert run(model, points=points.astype(float)) == pytest.approx(run(model, points=points))


@pytest.mark.parametrize(
    "points",
    [
        POINTS.T,
        POINTS[0],
        POINTS[None],
        POINTS[:0],
        POINTS * 1e30,
        [(0, np.nan)],
        [(0, 1), (2,)],
        "x",
    ],
)
def test_unusable_points_are_named(points):
    with pytest.raises(InputError, match=r"^points: "):
        run(MAP_MODELS["ppcf"], points=points)


@pytest.mark.parametrize("name", [name for name in vars(SCENES) if name != "player_ids"])
def test_an_array_of_the_wrong_shape_is_named(name):
    with pytest.raises(InputError, match=f"^{name}: the shape is"):
        replace(SCENES, **{name: getattr(SCENES, name)[..., :1]})


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("ball", np.nan),
        ("ball", 1e12),
        ("positions", np.inf),
        ("velocities", np.nan),
        ("direction", 0),
    ],
)
def test_a_value_that_can_have_no_map_is_named(name, value):
    array = getattr(SCENES, name).copy()
    array.flat[-1] = value
    with pytest.raises(InputError, match=name):
        run(MAP_MODELS["pbcf"], replace(SCENES, **{name: array}))


def test_a_numpy_model_gets_its_map_shares_and_values_at_positions():
    maps = run(nearest, points=[(1, 0), (2, 0), (-20, 0), (30, 0)])
    assert maps.values.tolist() == [[1, 1, 1, 0]] * 2
    assert maps.team_value.tolist() == [0.75] * 2
    np.testing.assert_equal(maps.share, [[0.5, 0.25, 0.25, np.nan], [0.5, 0.25, 0.25, 0]])
    np.testing.assert_equal(maps.at_position, [[1, 1, 0, np.nan], [1, 1, 0, 0]])


def test_a_numpy_model_gives_the_same_maps_in_a_long_batch():
    rows = np.arange(2001) % 2
    expected = {name: values[rows] for name, values in vars(run(nearest)).items()}
    np.testing.assert_equal(vars(run(nearest, SCENES[rows])), expected)


@pytest.mark.parametrize(
    "spoil", [lambda v: v[:, 0], lambda v: -v, lambda v: np.where(v, np.nan, 0)]
)
def test_a_numpy_model_that_gives_unusable_values_is_told(spoil):
    def spoilt(scenes, points, sport, params):
        return spoil(np.ones((*scenes.attacking.shape, points.shape[1])))

    with pytest.raises(ValueError, match="the model gave"):
        run(numpy_model("spoilt", "", "")(spoilt))
