"""The models that give a map for each scene."""

from collections.abc import Callable
from typing import Literal

from models.params import Params
from models.ppcf import ppcf
from models.scenes import Maps, Scenes
from models.sports import Sport
from models.types import Floats

ModelName = Literal["ppcf"]

MAP_MODELS: dict[ModelName, Callable[[Scenes, Floats, Sport, Params], Maps]] = {"ppcf": ppcf}
