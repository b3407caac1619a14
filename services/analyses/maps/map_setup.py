"""A request's model, grid and parameters, checked and completed with the sport's defaults."""

from pydantic import BaseModel, Field

from models.domain.params import Params
from models.domain.pitch import Grid, GridSize, Pitch, cell_centres
from models.domain.scenes import Maps, Scenes
from models.domain.types import InputError
from models.space import score
from models.space.map_models import MAP_MODELS, ModelName
from models.space.pbcf import Component
from models.sports import SPORTS, SportName
from services.analyses.calibration.parameter_sets import ParamsChoice
from services.core.errors import LimitError
from services.core.settings import Settings


class MapSetup(BaseModel):
    """All that decides a scene's map. Jobs and /v1/evaluate both compute through this."""

    sport: SportName
    model: ModelName
    component: Component | None = None
    pitch: Pitch
    grid: Grid
    params: Params

    def compute(self, scenes: Scenes) -> Maps:
        more = [self.component] if self.component else []
        model, sport = MAP_MODELS[self.model].compute, SPORTS[self.sport].on(self.pitch)
        return model(scenes, cell_centres(self.grid), sport, self.params, *more)


class MapChoice(ParamsChoice):
    model: ModelName
    component: Component | None = Field(
        default=None, description="of pbcf or bimos: one of the two terms that add up to the map"
    )
    grid: GridSize | None = Field(default=None, description="the sport's own, if left out")

    def setup(self, name: SportName, pitch: Pitch, params: Params, limits: Settings) -> MapSetup:
        size, model = self.grid or SPORTS[name].grid, MAP_MODELS[self.model]
        if max(size.nx, size.ny) > limits.max_grid_side:
            raise LimitError(
                "grid: too many cells on a side", limits.max_grid_side, "max_grid_side"
            )
        if self.component and not model.has_components:
            raise InputError(f"component: {self.model} has none; pbcf and bimos have")
        if model.needs_score:
            score.required(params)
        return MapSetup(
            sport=name,
            model=self.model,
            component=self.component,
            pitch=pitch,
            grid=Grid.over(pitch, size),
            params=params,
        )
