"""One moment's map, in the form that the API answers with."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field

from models.domain.match import BallSource, Frames, MatchInfo, Player
from models.domain.pitch import Grid
from models.domain.scene import ScenePlayer
from models.domain.scenes import Maps
from models.domain.types import TEAMS, Floats, Team
from models.space.map_models import ModelName
from models.space.map_setup import MapSetup
from models.space.pbcf import Component
from models.space.sampling import Sampling
from models.space.totals import FrameValues
from services.core.choices import RequestChoices
from services.core.json_arrays import shown_as
from services.rendering.coverage import Coverage, errors_at, view_arrays

Values = Annotated[
    Floats,
    shown_as(list[list[float]]),
    Field(description="values[row][column], with row 0 at the lowest y"),
]


@dataclass  # A frozen one is slower to make, and each answer makes one for every player.
class PlayerValue:
    id: str
    share: float
    at_position: Annotated[float, Field(description="the map's value where the player stands")]
    error: Annotated[
        float | None, Field(description="metres to expect of an estimated position; null if seen")
    ] = None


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
    in_play: Annotated[
        bool | None,
        Field(description="false in a stoppage, which no total counts; null for a scene"),
    ] = None
    coverage: Annotated[Coverage | None, Field(description="null for a scene")] = None
    sampling: Annotated[Sampling | None, Field(description="which frames have maps")] = None
    choices: RequestChoices = None
    note: Annotated[str | None, Field(description="if it is far from the time asked for")] = None


def _rounded(values: Floats) -> Floats:
    """Round to a ten-thousandth of the largest or finer, which halves the JSON."""
    peak = float(values.max())
    return values.round(4 - math.floor(math.log10(peak))) if peak > 1e-20 else values


def one_map(
    setup: MapSetup,
    maps: Maps,
    players: Sequence[Player | ScenePlayer],
    team: Team,
    view: FrameValues | None = None,
    row: int = 0,
    **more: Any,
) -> Map:
    """A match's map comes with the `view_arrays` of some frames, and its row among them."""
    errors = errors_at(view or {}, row) or [0.0] * len(players)
    sides: dict[bool, list[PlayerValue]] = {True: [], False: []}
    for player, share, value, error in zip(
        players, maps.share[0], maps.at_position[0], errors, strict=True
    ):
        if not math.isnan(share):
            sides[player.team == team].append(
                PlayerValue(player.id, share, value, round(error, 2) if error else None)
            )
    return Map(
        model=setup.model,
        component=setup.component,
        attacking_team=team,
        grid=setup.grid,
        values=_rounded(maps.values[0]).reshape(setup.grid.ny, setup.grid.nx),
        team_value=maps.team_value[0],
        players=sides[True],
        defenders=sides[False],
        coverage=None if view is None else Coverage.of(setup.sport, maps.share[0], view, row),
        **more,
    )


def frame_map(setup: MapSetup, match: MatchInfo, frame: Frames, job_id: str | None = None) -> Map:
    """Compute the map of one playable frame."""
    return one_map(
        setup,
        setup.compute(frame.scenes(match.players)),
        match.players,
        TEAMS[frame.possession[0]],
        view_arrays(frame),
        period=int(frame.period[0]),
        time=frame.time[0],
        in_play=bool(frame.in_play[0]),
        job_id=job_id,
        simulated=match.simulated,
        ball=match.ball,
    )
