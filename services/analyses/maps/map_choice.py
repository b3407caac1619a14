"""A request's model, grid and parameters, checked and completed with the sport's defaults."""

from pydantic import Field

from models.domain.match import BallSource, Match, MatchInfo
from models.domain.params import Params
from models.domain.pitch import Grid, GridSize, Pitch
from models.domain.scene import Scene
from models.domain.types import InputError, Ints
from models.space import score
from models.space.map_models import MAP_MODELS, ModelName
from models.space.map_setup import MapSetup
from models.space.pbcf import Component
from models.space.sampling import Rate, Sampling, most_frames, sample
from models.space.totals import FrameValues, Totals, totals
from models.sports import SPORTS, SportName
from services.analyses.calibration.params_choice import ParamsChoice
from services.core.errors import LimitError
from services.core.settings import Settings
from services.rendering.map_json import Map, one_map


class MapChoice(ParamsChoice):
    model: ModelName
    component: Component | None = Field(
        default=None, description="of pbcf or bimos: one of the two terms that add up to the map"
    )
    grid: GridSize | None = Field(default=None, description="the sport's own, if left out")

    def setup(self, name: SportName, pitch: Pitch, params: Params, limits: Settings) -> MapSetup:
        size = self.grid or SPORTS[name].grid
        model = MAP_MODELS[self.model]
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


class SceneChoice(ParamsChoice):
    sport: SportName
    scene: Scene
    pitch: Pitch | None = Field(default=None, description="the sport's own, if left out")

    @property
    def chosen_pitch(self) -> Pitch:
        return self.pitch or SPORTS[self.sport].pitch

    def scene_params(self, limits: Settings, base: Params | None) -> Params:
        """`base` stands in for the sport's default parameters."""
        if len(self.scene.players) > limits.max_people:
            raise LimitError("scene.players: too many", limits.max_people, "max_people")
        return self.over(base or SPORTS[self.sport].params, self.scene.players)


class Evaluation(SceneChoice, MapChoice):
    def compute(self, limits: Settings, base: Params | None = None) -> Map:
        scene = self.scene
        setup = self.setup(self.sport, self.chosen_pitch, self.scene_params(limits, base), limits)
        maps = setup.compute(scene.batch())
        return one_map(setup, maps, scene.players, scene.attacking_team, period=None, time=None)


def _why_no_maps(match: MatchInfo) -> str:
    if len({player.team for player in match.players}) < 2:
        return "maps need players of both teams, and this match has not got them"
    if match.ball == "none":
        return (
            "maps need a ball, and this match has none. Upload it with ball_x and ball_y, or "
            "with events that name their players, from which the ball is reconstructed"
        )
    return "no frame has a ball, a team in possession and both teams; see the match's quality"


class SampledSetup(MapSetup):
    sampling: Sampling = Field(description="the request's `frames`")

    def rows(self, match: Match) -> Ints:
        rows = sample(match, self.sampling)
        if not len(rows):
            raise InputError("frames: no event falls on a frame with a ball and both teams")
        return rows


class MapsSummary(Totals, SampledSetup):
    simulated: bool
    ball: BallSource
    frames: int = Field(description="how many maps were stored")

    @staticmethod
    def of(setup: SampledSetup, match: MatchInfo, series: FrameValues) -> "MapsSummary":
        return MapsSummary(
            **dict(setup),
            simulated=match.simulated,
            ball=match.ball,
            frames=len(series["time"]),
            **dict(totals(match.players, series)),
        )


class MatchMapsChoice(MapChoice):
    frames: Sampling = Rate(rate=5)

    def for_match(
        self, match: MatchInfo, base: Params, limits: Settings, field: str = "match_id"
    ) -> SampledSetup:
        """`field` is what a refusal calls the match."""
        setup = self.setup(match.sport, match.pitch, self.over(base, match.players), limits)
        if not match.playable_frames:
            raise InputError(f"{field}: {_why_no_maps(match)}")
        if not most_frames(match, self.frames):
            raise InputError("frames: the match has no events")
        return SampledSetup(**dict(setup), sampling=self.frames)


def check_cells(frames: int, grid: Grid, limits: Settings) -> None:
    if frames * grid.cells > limits.max_job_cells:
        size = f"{frames:,} frames of {grid.cells:,} cells are too many cells for one job"
        raise LimitError(f"frames, grid: {size}", limits.max_job_cells, "max_job_cells")
