"""Finds which way the home team attacks in each period."""

from itertools import pairwise

import numpy as np

from models.ball.play import known
from models.domain.arrays import mean_known
from models.domain.match import Recording, period_slices, team_indices
from models.domain.quality import Quality
from models.domain.sport import Sport
from models.domain.types import NOBODY, Direction, Floats, Ints
from models.preparation.points import ends_from_play

SAMPLES = 2000
FASTEST_BALL = 45.0  # m/s
PAUSE = 2.0  # s
CLEAR_PROGRESS = 15.0  # m, for a point to show its own direction
# In a short clip the teams may stand the wrong way round, so this much overrules a provider's flag.
CLEAR_SIDES = 30.0  # metres between the teams' centres × seconds
_SIGNS = {"+x": 1, "-x": -1, None: 0}
_EVIDENCE = {
    "direction": "from where the teams stand",
    "direction_from_ball": "from where each team takes the ball",
    "direction_from_provider": "from the provider's flag, which the tracking cannot check",
    "direction_assumed": "assumed +x, with nothing to go on",
}


def _goal_side(recording: Recording, rows: slice) -> float:
    """Gives the mean metres by which the home team stands further towards −x than the away team."""
    sample = slice(rows.start, rows.stop, max(1, (rows.stop - rows.start) // SAMPLES))
    x = recording.positions[sample, :, 0]
    ball = recording.ball[sample, 0]
    teams = team_indices(recording.players)
    home, away = mean_known(x[:, teams == 0]), mean_known(x[:, teams == 1])
    if np.isnan(away - home).all():
        # One team alone stands goal-side of the ball, or with no ball is more in its own half.
        middle = 0 if np.isnan(ball).all() else ball
        return float(np.nansum(away - middle) - np.nansum(home - middle)) / len(x)
    return float(np.nansum(away - home)) / len(x)


def _progress(recording: Recording, possession: Ints, holder: Ints) -> Floats:
    """Gives the ball's step into each frame: to +x if the home team has it, and back if not."""
    step = np.diff(recording.ball[:, 0])
    team = possession[1:]
    # The ball's return to the centre after a goal is not progress; a jump between holders is.
    played = np.abs(step) <= FASTEST_BALL * np.minimum(np.diff(recording.time), 1)
    played |= (np.minimum(holder[:-1], holder[1:]) != NOBODY) & ~np.isnan(step)
    kept = played & (possession[:-1] == team) & (team != NOBODY) & (np.diff(recording.period) == 0)
    return np.append(np.float32(0), np.where(kept, step * (1 - 2 * team), 0))


def _held(recording: Recording, possession: Ints, holder: Ints, rows: slice) -> Ints:
    """Finds the period's frames with the ball in hand. Tracking often stops at a goal's catch."""
    stops = np.diff(recording.time[rows], append=np.inf) > PAUSE
    in_hand = (holder[rows] != NOBODY) | stops | (not recording.players)
    return np.flatnonzero(in_hand & known(recording.ball[rows]) & (possession[rows] != NOBODY))


def _inferred(
    recording: Recording, progress: Floats, sport: Sport, rows: slice, flag: int, quality: Quality
) -> int:
    sides = _goal_side(recording, rows) if sport.stays_goal_side else 0
    if flag and abs(sides) * np.ptp(recording.time[rows]) < CLEAR_SIDES:
        evidence, subject = float(flag), "direction_from_provider"
    elif sides:
        evidence, subject = sides, "direction"
    else:
        evidence = float(progress[rows].sum())
        subject = "direction_from_ball" if evidence else "direction_assumed"
    _note(subject, quality)
    sign = -1 if evidence < 0 else 1
    detail = "periods in which the provider's side flag goes against the tracking"
    quality.note("direction_flag", "repaired", flag == -sign, detail)
    return sign


def _note(subject: str, quality: Quality) -> None:
    detail = f"periods' direction {_EVIDENCE[subject]}; options.home_direction sets it"
    quality.note(subject, "inferred", 1, detail)


def home_directions(
    recording: Recording,
    possession: Ints,
    holder: Ints,
    sport: Sport,
    length: float,
    given: dict[int, Direction],
    points: Ints,
    quality: Quality,
) -> Ints:
    """Gives +1 or −1 for each frame. `points` are the frames at which events begin a point."""
    direction = np.empty(len(recording.time), np.int8)
    progress = _progress(recording, possession, holder)
    for period, rows in period_slices(recording.period):
        flag = _SIGNS[recording.home_direction.get(period)]
        opening = _SIGNS[given.get(period)]
        if recording.snapshots:  # their reader has turned them, which leaves nothing to set
            opening = flag or opening
        elif not sport.stays_goal_side:
            opening = opening or flag
            held = _held(recording, possession, holder, rows)
            if len(held) and not len(points) and not flag:
                x = recording.ball[rows, 0]
                line = length / 2 - sport.goal.inset
                direction[rows] = ends_from_play(x, possession[rows], held, line, opening)
                if not opening:
                    _note("direction_from_ball", quality)
                continue
        later = points[(points > rows.start) & (points < rows.stop)]
        first = slice(rows.start, min(later, default=rows.stop))
        direction[rows] = opening or _inferred(recording, progress, sport, first, flag, quality)
        for start, stop in pairwise([*later.tolist(), rows.stop]):
            gained = progress[start:stop].sum()
            clear = abs(gained) >= CLEAR_PROGRESS
            direction[start:stop] = np.sign(gained) if clear else -direction[start - 1]
    return direction
