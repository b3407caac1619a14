"""What each team made of a match, and how well that foretells its next (Table 3 of the paper)."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from pydantic import BaseModel, Field

from models.calibration import attempts
from models.calibration.evaluation import Chances, Fits, pass_chances, shot_chances
from models.domain.match import Match
from models.domain.pitch import Grid, cell_centres
from models.domain.scenes import Scenes
from models.domain.sport import Sport
from models.domain.types import TEAMS, Flags, Floats, Team, Times
from models.space.map_models import MAP_MODELS, ModelName
from models.space.sampling import sample

BATCH = 500
_MODELS: tuple[ModelName, ...] = ("obso", "bimos")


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


def measure(
    match: Match, sport: Sport, fits: Fits, tick: Callable[[], None] = lambda: None
) -> Measured:
    points = cell_centres(Grid.over(sport.pitch, sport.grid))

    def team_values(name: ModelName, scenes: Scenes) -> Floats:
        model = MAP_MODELS[name]
        values = np.empty(len(scenes.ball), np.float32)
        for start in range(0, len(values), BATCH):
            tick()
            rows = slice(start, start + BATCH)
            values[rows] = model(scenes[rows], points, sport, fits[model.control]).team_value
        return values

    frames = match.frames[sample(match, "events")]
    frames = frames[frames.in_play]
    at_events = frames.scenes(match.info.players)
    values = {name: team_values(name, at_events) for name in _MODELS}
    shots, passes = attempts.shots(match, sport), attempts.passes(match, sport)
    at_shots = shot_chances(shots, sport, fits)
    counted = attempts.shots_taken(match)
    teams = {
        team: Indicators(
            **{name: value[frames.possession == side].sum() for name, value in values.items()},
            **{f"{name}_at_shots": at_shots[name][shots.team == side].sum() for name in values},
            shots=len(own := counted.filter(team=team)),
            goals=own["success"].sum(),
        )
        for side, team in enumerate(TEAMS)
    }
    at_shots["obso_team_value"] = team_values("obso", shots.scenes)
    return Measured(
        teams=teams,
        shots=at_shots,
        goals=shots.success,
        passes=pass_chances(passes, sport, fits),
        completed=passes.success,
    )


def pearson(now: Times, later: Times) -> dict[str, dict[str, float | None]]:
    """Correlates each indicator now with each one later, giving None where r is undefined."""
    names = list(Indicators.model_fields)
    table = np.full((len(names), len(names)), np.nan)
    if len(now) >= 3:
        with np.errstate(invalid="ignore", divide="ignore"):
            table = np.corrcoef(now.T, later.T)[: len(names), len(names) :]
    return {
        name: {other: r if np.isfinite(r) else None for other, r in zip(names, row, strict=True)}
        for name, row in zip(names, table.tolist(), strict=True)
    }


def correlations(seasons: list[list[Indicators]]) -> Correlations:
    """`seasons` has each team's matches, in order."""
    rows = [[list(dict(one).values()) for one in season] for season in seasons]
    pairs = [pair for season in rows for pair in pairwise(season)]
    now, later = (np.array([pair[at] for pair in pairs]) for at in range(2))
    return Correlations(pairs=len(pairs), pearson=pearson(now, later))
