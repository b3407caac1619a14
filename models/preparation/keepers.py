"""Who is in goal for each team in each frame."""

import numpy as np

from models.match import Player, Recording, period_slices, team_indices
from models.options import Options
from models.quality import Quality, some
from models.sports import Sport
from models.types import NOBODY, TEAMS, Flags, Floats, InputError, Ints

SPELL = 300.0  # s judged at once, so that a keeper can be replaced
SAMPLES = 250
NEAR_GOAL = 20.0  # m from the goal's centre
ON_THE_LINE = 8.0  # m from it
ALONE = 7.0  # m nearer to it than any teammate


def _named(options: Options, players: list[Player]) -> list[int]:
    ids = [player.id.casefold() for player in players]
    if isinstance(options.keepers, dict):
        names = [
            name if name.casefold() in ids else f"{team}_{name}"
            for team, given in options.keepers.items()
            for name in ([given] if isinstance(given, str) else given)
        ]
    else:
        names = options.keepers or []
    if unknown := [name for name in names if name.casefold() not in ids]:
        raise InputError(
            f"options.keepers: the tracking has no {some(unknown)}. "
            f"Its players are {some([player.id for player in players])}"
        )
    return [ids.index(name.casefold()) for name in names]


def _candidates(from_goal: Floats, team_size: int, flagged: Flags) -> Ints:
    """Of frames × one team's players, those who play as keepers, the likeliest first."""
    seen = ~np.isnan(from_goal)
    frames = np.maximum(seen.sum(0), 1)
    distance = np.where(seen, from_goal, np.inf)
    deepest = (seen & (distance == distance.min(1, keepdims=True))).sum(0) / frames
    mean_distance = np.where(seen, from_goal, 0).sum(0) / frames
    # With the keeper off camera a centre-back is deepest, but far from goal in an incomplete team.
    team_complete = (seen & (seen.sum(1, keepdims=True) >= team_size)).sum(0) / frames > 0.5
    # At a corner he is near it too, so where the provider names keepers, nearness is not enough.
    near = (mean_distance < NEAR_GOAL) & ~flagged.any()
    if distance.shape[1] > 1:  # and off his line, a keeper has nobody beside him
        second = np.minimum(np.partition(distance, 1, axis=1)[:, 1:2], 100)
        gap = np.where(seen, second - from_goal, 0).sum(0) / frames
        near &= (mean_distance < ON_THE_LINE) | (gap > ALONE)
    likely = (deepest > 0.5) & (near | team_complete) & ~seen[:, flagged].any(1).all()
    chosen = np.flatnonzero(likely | flagged)
    chosen = chosen[np.lexsort((mean_distance[chosen], ~flagged[chosen]))]
    # A replacement is not on the pitch with the keeper, but for a moment as they change.
    together = np.triu(seen[:, chosen].T.astype(np.float32) @ seen[:, chosen], 1)
    beside = (together > 0.5 * np.minimum.outer(frames[chosen], frames[chosen])).any(0)
    return np.asarray(chosen[flagged[chosen] | ~beside])


def _assign(keeper: Ints, positions: Floats, candidates: Ints | list[int]) -> None:
    for player in reversed(candidates):
        keeper[~np.isnan(positions[:, player, 0])] = player


def find_keepers(
    recording: Recording,
    home_direction: Ints,
    sport: Sport,
    length: float,
    options: Options,
    quality: Quality,
) -> Ints:
    """frames × 2 player indices, NOBODY while a team has no keeper in view."""
    if recording.keepers is not None and not options.keepers:
        return recording.keepers
    keepers = np.full((len(recording.time), 2), NOBODY, np.int16)
    named, teams = _named(options, recording.players), team_indices(recording.players)
    inferred: set[int] = set()
    for team in range(len(TEAMS)):
        squad = np.flatnonzero(teams == team)
        flagged = np.array([recording.players[player].keeper for player in squad], np.bool_)
        if given := [player for player in named if teams[player] == team]:
            _assign(keepers[:, team], recording.positions, given)
        elif recording.snapshots and flagged.any():
            _assign(keepers[:, team], recording.positions, squad[flagged])
        elif sport.has_keeper and len(squad):
            for rows in _spells(recording):
                positions = recording.positions[rows]
                sample = positions[:: max(1, len(positions) // SAMPLES), squad]
                goal = length / 2 * home_direction[rows.start] * (1 if team else -1)
                from_goal = np.hypot(sample[..., 0] - goal, sample[..., 1])
                found = squad[_candidates(from_goal, sport.team_size, flagged)]
                _assign(keepers[rows, team], positions, found)
                inferred.update(set(found.tolist()) - set(squad[flagged].tolist()))
    names = some([recording.players[player].id for player in sorted(inferred)])
    quality.note(
        "keepers", "inferred", len(inferred), f"{names}, from position; options.keepers sets them"
    )
    return keepers


def _spells(recording: Recording) -> list[slice]:
    spells: list[slice] = []
    for _, rows in period_slices(recording.period):
        count = max(1, round((recording.time[rows.stop - 1] - recording.time[rows.start]) / SPELL))
        edges = np.unique(np.linspace(rows.start, rows.stop, min(count, 100) + 1).astype(int))
        spells += map(slice, edges[:-1], edges[1:])
    return spells
