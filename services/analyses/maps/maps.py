"""One moment's map, stored or computed at once."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from models.domain.match import BallSource, Player, nearest
from models.domain.params import Params
from models.domain.pitch import Grid, Pitch
from models.domain.scene import Scene, ScenePlayer
from models.domain.scenes import Maps
from models.domain.types import TEAMS, Floats, Team
from models.space.map_models import MAP_MODELS, ModelName
from models.space.pbcf import Component
from models.sports import SPORTS, SportName
from services.analyses.calibration import parameter_sets
from services.analyses.maps.map_setup import MapChoice, MapSetup
from services.analyses.maps.maps_job import MapsSpec
from services.core.errors import LimitError, NotFoundError
from services.core.json_arrays import shown_as
from services.core.settings import Settings
from services.jobs.records import Finished
from services.matches.matches import StoredMatch
from services.storage import chunks, map_codec
from services.storage.backend import Backend

Values = Annotated[
    Floats,
    shown_as(list[list[float]]),
    Field(description="values[row][column], with row 0 at the lowest y"),
]

_spec = lru_cache(256)(MapsSpec.model_validate_json)


@dataclass  # not frozen, which is slower to make, and each answer makes one for every player
class PlayerValue:
    id: str
    share: float
    at_position: Annotated[float, Field(description="the map's value where the player stands")]


@dataclass(frozen=True)
class Map:
    model: ModelName
    period: int | None
    time: float | None
    attacking_team: Team
    grid: Grid
    values: Values
    team_value: float
    players: Annotated[
        list[PlayerValue], Field(description="the attackers; their shares add up to team_value")
    ]
    defenders: Annotated[
        list[PlayerValue], Field(description="a share is of what the defence wins")
    ]
    job_id: str | None = None
    simulated: bool = False
    ball: Annotated[BallSource | None, Field(description="the match's; null for a scene")] = None
    component: Component | None = None


class Evaluation(MapChoice):
    sport: SportName
    scene: Scene
    pitch: Pitch | None = Field(default=None, description="the sport's own, if left out")


def _rounded(values: Floats) -> Floats:
    """To a ten-thousandth of the largest or finer, which halves the JSON."""
    peak = float(values.max())
    return values.round(4 - math.floor(math.log10(peak))) if peak > 1e-20 else values


def one_map(
    setup: MapSetup, maps: Maps, players: Sequence[Player | ScenePlayer], team: Team, **more: Any
) -> Map:
    sides: dict[bool, list[PlayerValue]] = {True: [], False: []}
    for player, share, value in zip(players, maps.share[0], maps.at_position[0], strict=True):
        if not math.isnan(share):
            sides[player.team == team].append(PlayerValue(player.id, share, value))
    return Map(
        model=setup.model,
        component=setup.component,
        attacking_team=team,
        grid=setup.grid,
        values=_rounded(maps.values[0]).reshape(setup.grid.ny, setup.grid.nx),
        team_value=maps.team_value[0],
        players=sides[True],
        defenders=sides[False],
        **more,
    )


def evaluate(request: Evaluation, limits: Settings, base: Params | None = None) -> Map:
    """`base` stands in for the sport's default parameters."""
    scene = request.scene
    if len(scene.players) > limits.max_people:
        raise LimitError("scene.players: too many", limits.max_people, "max_people")
    pitch = request.pitch or SPORTS[request.sport].pitch
    params = request.over(base or SPORTS[request.sport].params, [p.id for p in scene.players])
    setup = request.setup(request.sport, pitch, params, limits)
    maps = setup.compute(scene.batch())
    return one_map(setup, maps, scene.players, scene.attacking_team, period=None, time=None)


def evaluate_for(backend: Backend, tenant: str, request: Evaluation) -> Map:
    """With the tenant's parameter set, if the request names one."""
    name, control = request.parameter_set, MAP_MODELS[request.model].control
    base = (
        parameter_sets.find(backend, tenant, name, request.sport).params[control] if name else None
    )
    return evaluate(request, backend.settings, base)


def stored(backend: Backend, match: StoredMatch, job: Finished, period: int, time: float) -> Map:
    """The job's map that is nearest that moment, within the period."""
    with backend.read() as db:
        data = chunks.read_nearest(db, job.id, "maps", period, time)
    if data is None:
        raise NotFoundError(f"period: job {job.id} has no map in period {period}")
    arrays = map_codec.unpack(data)
    return from_chunk(match, job, arrays, int(nearest(arrays["time"], np.array([time]))[0]))


def from_chunk(match: StoredMatch, job: Finished, arrays: chunks.Arrays, at: int) -> Map:
    spec, row = _spec(job.spec), slice(at, at + 1)
    maps = Maps(
        map_codec.decode(arrays, row, spec.grid.nx),
        *(arrays[name][row] for name in ("team_value", "share", "at_position")),
    )
    return one_map(
        spec,
        maps,
        match.players,
        TEAMS[arrays["possession"][at]],
        period=int(arrays["period"][at]),
        time=arrays["time"][at],
        job_id=job.id,
        simulated=match.simulated,
        ball=match.ball,
    )
