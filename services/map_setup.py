"""A request's model, grid and parameters, checked and completed with the sport's defaults."""

from pydantic import BaseModel, Field

from models.map_models import MAP_MODELS, ModelName
from models.params import Params
from models.pitch import Grid, GridSize, Pitch, cell_centres
from models.players import check_players
from models.scenes import Maps, Scenes
from models.sports import SPORTS, SportName
from models.types import Schema
from services.errors import LimitError
from services.settings import Settings


class MapSetup(BaseModel):
    """All that decides a scene's map. Jobs and /v1/evaluate both compute through this."""

    sport: SportName
    model: ModelName
    pitch: Pitch
    grid: Grid
    params: Params

    def compute(self, scenes: Scenes) -> Maps:
        points = cell_centres(self.grid)
        return MAP_MODELS[self.model](scenes, points, SPORTS[self.sport], self.params)


class MapChoice(Schema):
    model: ModelName
    grid: GridSize | None = Field(default=None, description="the sport's own, if left out")
    params: Params = Params()

    def setup(
        self, name: SportName, pitch: Pitch, player_ids: list[str], limits: Settings
    ) -> MapSetup:
        sport = SPORTS[name]
        size = self.grid or sport.grid
        if max(size.nx, size.ny) > limits.max_grid_side:
            raise LimitError(
                "grid: too many cells on a side", limits.max_grid_side, "max_grid_side"
            )
        params = sport.params.overridden(self.params)
        check_players(params, player_ids)
        grid = Grid.over(pitch, size)
        return MapSetup(sport=name, model=self.model, pitch=pitch, grid=grid, params=params)
