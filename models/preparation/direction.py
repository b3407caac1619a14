"""Which way the home team attacks in each period."""

from itertools import pairwise

import numpy as np
import polars as pl

from models.ball.play import GIVES, KEEPS
from models.match import Recording, period_slices, team_indices
from models.quality import Quality
from models.sports import Sport
from models.types import NOBODY, Direction, Floats, Ints

SAMPLES = 2000
FASTEST_BALL = 45.0  # m/s
CLEAR_PROGRESS = 15.0  # m, for a point to show its own direction


def _centroid(x: Floats) -> Floats:
    seen = ~np.isnan(x)
    with np.errstate(invalid="ignore"):
        return np.asarray(np.where(seen, x, 0).sum(1) / seen.sum(1))


def _goal_side(recording: Recording, rows: slice) -> float:
    """Positive if the home team stands further towards −x than the away team."""
    sample = slice(rows.start, rows.stop, max(1, (rows.stop - rows.start) // SAMPLES))
    x, ball = recording.positions[sample, :, 0], recording.ball[sample, 0]
    teams = team_indices(recording.players)
    home, away = _centroid(x[:, teams == 0]), _centroid(x[:, teams == 1])
    if np.isnan(away - home).all():
        # One team alone stands goal-side of the ball, or with no ball is more in its own half.
        middle = 0 if np.isnan(ball).all() else ball
        return float(np.nansum(away - middle) - np.nansum(home - middle))
    return float(np.nansum(away - home))


def _progress(recording: Recording, possession: Ints, rows: slice) -> float:
    """Positive if the ball moves towards +x when the home team has it, and back when it has not."""
    team = possession[rows]
    step = np.diff(recording.ball[rows, 0])
    # The ball's return to the centre after a goal is not progress.
    played = np.abs(step) <= FASTEST_BALL * np.minimum(np.diff(recording.time[rows]), 1)
    kept = played & (team[:-1] == team[1:]) & (team[1:] != NOBODY)
    return float((step * (1 - 2 * team[1:]))[kept].sum())


def point_starts(events: pl.DataFrame, classes: pl.Series) -> Ints:
    """The frames at which play begins again after each score."""
    played = events.select("start_frame", kind=classes).filter(pl.col("kind").is_in(GIVES + KEEPS))
    kind = pl.col("kind")
    resumed = played.filter(kind != "score", kind.shift() == "score")
    return np.unique(resumed["start_frame"].drop_nulls().to_numpy())


def _change_ends(
    direction: Ints, recording: Recording, possession: Ints, rows: slice, starts: Ints
) -> None:
    """For a sport whose teams change ends after each point, unless the ball shows otherwise."""
    for start, stop in pairwise([*starts.tolist(), rows.stop]):
        progress = _progress(recording, possession, slice(start, stop))
        clear = abs(progress) >= CLEAR_PROGRESS
        direction[start:stop] = np.sign(progress) if clear else -direction[start - 1]


def home_directions(
    recording: Recording,
    possession: Ints,
    sport: Sport,
    given: dict[int, Direction],
    points: Ints,
    quality: Quality,
) -> Ints:
    """+1 or −1 for each frame. `points` are the frames at which the teams may have changed ends."""
    direction = np.empty(len(recording.time), np.int8)
    for period, rows in period_slices(recording.period):
        flag = recording.home_direction.get(period)
        later = points[(points > rows.start) & (points < rows.stop)]
        # Freeze frames are turned by their reader, which leaves nothing to set or to infer.
        fixed = flag if recording.snapshots and flag else given.get(period)
        if fixed := fixed or (None if sport.stays_goal_side else flag):
            direction[rows] = 1 if fixed == "+x" else -1
            _change_ends(direction, recording, possession, rows, later)
            continue
        evidence = _goal_side(recording, rows) if sport.stays_goal_side else 0
        if evidence:
            subject, detail = "direction", "from where the teams stand"
        elif evidence := _progress(
            recording, possession, slice(rows.start, min(later, default=rows.stop))
        ):
            subject, detail = "direction_from_ball", "from where each team takes the ball"
        elif flag:
            evidence = 1 if flag == "+x" else -1
            subject, detail = "direction_from_provider", "from the provider's flag, unchecked"
        else:
            subject, detail = "direction_assumed", "assumed +x, with nothing to go on"
        quality.note(
            subject, "inferred", 1, f"periods' direction {detail}; options.home_direction sets it"
        )
        direction[rows] = -1 if evidence < 0 else 1
        _change_ends(direction, recording, possession, rows, later)
        wrong = flag is not None and (flag == "-x") != (evidence < 0)
        detail = "periods in which the provider's side flag goes against the tracking"
        quality.note("direction_flag", "repaired", wrong, detail)
    return direction
