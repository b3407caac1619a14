"""What each team made of a match, and how well that foretells its next (Table 3 of the paper)."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from pydantic import BaseModel, Field

from models import attempts
from models.evaluation import Chances, joined, next_match_correlations, pass_chances, shot_chances
from models.match import Match
from models.obso import obso
from models.params import Params
from models.pbcf import bimos
from models.pitch import Grid, cell_centres
from models.sampling import sample
from models.scenes import Scenes
from models.sports import Sport
from models.types import TEAMS, Flags, Team

BATCH = 500


class Indicators(BaseModel):
    obso: float = Field(description="team_value, summed over the events at which the team attacks")
    bimos: float
    obso_at_shots: float = Field(description="the value where each shot was taken, summed")
    bimos_at_shots: float
    shots: int = Field(description="without penalties")
    goals: int


class Correlations(BaseModel):
    pairs: int = Field(description="of a team's match and its next")
    pearson: dict[str, dict[str, float | None]] = Field(
        description="[indicator in one match][indicator in the next]; null with under 3 pairs"
    )


@dataclass(frozen=True)
class Measured:
    teams: dict[Team, Indicators]
    shots: Chances
    goals: Flags
    passes: Chances
    completed: Flags


def _team_values(scenes: Scenes, sport: Sport, params: Params, tick: Callable[[], None]) -> Chances:
    points, parts = cell_centres(Grid.over(sport.pitch, sport.grid)), list[Chances]()
    for start in range(0, len(scenes.ball), BATCH):
        tick()
        batch = scenes[start : start + BATCH]
        parts.append(
            {f.__name__: f(batch, points, sport, params).team_value for f in (obso, bimos)}
        )
    return joined(parts or [dict.fromkeys(("obso", "bimos"), np.zeros(0, np.float32))])


def measure(
    match: Match, sport: Sport, params: Params, tick: Callable[[], None] = lambda: None
) -> Measured:
    frames = match.frames[sample(match, "events")]
    values = _team_values(frames.scenes(match.info.players), sport, params, tick)
    shots, passes = attempts.shots(match, sport), attempts.passes(match, sport)
    at_shots = shot_chances(shots, sport, params)
    counted = attempts.shot_events(match.events)
    teams = {
        team: Indicators(
            **{name: value[frames.possession == side].sum() for name, value in values.items()},
            **{f"{name}_at_shots": at_shots[name][shots.team == side].sum() for name in values},
            shots=len(own := counted.filter(team=team)),
            goals=own["success"].sum(),
        )
        for side, team in enumerate(TEAMS)
    }
    at_shots["obso_team_value"] = _team_values(shots.scenes, sport, params, tick)["obso"]
    return Measured(
        teams=teams,
        shots=at_shots,
        goals=shots.success,
        passes=pass_chances(passes, sport, params),
        completed=passes.success,
    )


def correlations(seasons: list[list[Indicators]]) -> Correlations:
    """`seasons` has each team's matches, in order."""
    names = list(Indicators.model_fields)
    rows = [[[getattr(one, name) for name in names] for one in season] for season in seasons]
    pairs = np.array([pair for season in rows for pair in pairwise(season)], np.float64)
    table = next_match_correlations(*pairs.reshape(-1, 2, len(names)).swapaxes(0, 1))
    pearson = {
        name: dict(zip(names, row, strict=True)) for name, row in zip(names, table, strict=True)
    }
    return Correlations(pairs=len(pairs), pearson=pearson)
