"""The models that give a map for each scene."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, get_args

from models.domain.scenes import Maps
from models.space.obso import obso
from models.space.passing import pass_map
from models.space.pbcf import bimos, pbcf
from models.space.ppcf import ppcf
from models.space.wuppcf import wuppcf

ModelName = Literal["ppcf", "wuppcf", "obso", "pbcf", "bimos", "pass"]
# Every map is built on one of these, and a parameter set has values for each.
Control = Literal["ppcf", "pbcf", "pass"]
CONTROLS: tuple[Control, ...] = get_args(Control)


@dataclass(frozen=True)
class MapModel:
    compute: Callable[..., Maps]  # of scenes, points, the sport and the parameters
    control: Control = "ppcf"
    needs_score: bool = False
    has_components: bool = False  # `compute` also takes a component


MAP_MODELS: dict[ModelName, MapModel] = {
    "ppcf": MapModel(ppcf),
    "wuppcf": MapModel(wuppcf),
    "obso": MapModel(obso, needs_score=True),
    "pbcf": MapModel(pbcf, "pbcf", has_components=True),
    "bimos": MapModel(bimos, "pbcf", needs_score=True, has_components=True),
    "pass": MapModel(pass_map, "pass"),
}
