"""What a map model is, and the two decorators that make one from a function."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from models.domain.params import Params
from models.domain.scenes import Maps, Scenes, as_array, in_range
from models.domain.sport import Sport
from models.domain.types import Floats, InputError

# Every map is built on one of these, and a parameter set has values for each.
Control = Literal["ppcf", "pbcf", "pass"]
CONTROLS: tuple[Control, ...] = get_args(Control)

PlayerValues = Callable[[Scenes, Floats, Sport, Params], ArrayLike]

_BATCH_VALUES = 1 << 18  # A NumPy model is asked for about this many values at a time.


@dataclass(frozen=True)
class MapModel:
    """A function from scenes and points to maps, with what the legend says about it."""

    function: Callable[..., Maps]
    name: str
    title: str
    meaning: str
    top: float | None = 1  # The colours end here, or at each map's peak if this is None.
    two_sided: bool = False  # The defence has whatever the attack has not.
    control: Control = "ppcf"
    needs_score: bool = False
    has_components: bool = False  # The function takes a component as its last argument.

    def __call__(
        self, scenes: Scenes, points: ArrayLike, sport: Sport, params: Params, *component: Any
    ) -> Maps:
        """Gives each scene's map at `points` (n × 2, in metres). Kernels check nothing."""
        checked = as_array("points", points, np.float32, (None, 2))
        if not len(checked) or not in_range(checked).all():
            raise InputError("points: there must be at least one, each finite and in metres")
        scenes.check_values()
        return self.function(scenes, checked, sport, params, *component)


def map_model(
    name: str, title: str, meaning: str, **traits: Any
) -> Callable[[Callable[..., Maps]], MapModel]:
    """Makes a model of a function that gives whole `Maps`. `traits` are fields of `MapModel`."""
    return lambda function: MapModel(function, name, title, meaning, **traits)


def numpy_model(
    name: str, title: str, meaning: str, **traits: Any
) -> Callable[[PlayerValues], MapModel]:
    """Makes a model of a function that gives each player's value at each point.

    The function takes scenes, points (frames × n × 2), the sport and the parameters. It gives
    frames × players × n values, none negative. Those of absent players are ignored. The map is
    the attackers' sum, and a player's share is their mean over the points.
    """
    return lambda function: MapModel(partial(_summed, function), name, title, meaning, **traits)


def _summed(
    function: PlayerValues, scenes: Scenes, points: Floats, sport: Sport, params: Params
) -> Maps:
    (frames, players), cells = scenes.attacking.shape, len(points)
    attack = np.empty((frames, cells + players), np.float32)
    share = np.empty((frames, players), np.float32)
    step = max(1, _BATCH_VALUES // (players * (cells + players)))
    for start in range(0, frames, step):
        rows = slice(start, start + step)
        batch = scenes[rows]
        # The players' own positions follow the points, and give `at_position`.
        shared = np.broadcast_to(points, (len(batch.ball), cells, 2))
        places = np.concatenate([shared, np.nan_to_num(batch.positions)], axis=1)
        given = np.asarray(function(batch, places, sport, params), np.float32)
        shape = (len(places), players, cells + players)
        if given.shape != shape:
            raise ValueError(f"the model gave {given.shape}, not frames × players × n: {shape}")
        each = np.where(batch.present[..., None], given, 0)
        if not 0 <= each.min() <= each.max() < np.inf:
            raise ValueError("the model gave a present player a negative or non-finite value")
        attack[rows] = each.sum(1, where=batch.attacking[..., None])
        share[rows] = each[..., :cells].mean(2)
    return Maps.from_shares(scenes, attack[:, :cells].copy(), share, attack[:, cells:].copy())
