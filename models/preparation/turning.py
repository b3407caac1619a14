"""Turns events' coordinates to the tracking's frame."""

import numpy as np
import polars as pl

from models.domain.match import Recording, player_indices
from models.domain.quality import Quality
from models.domain.types import NOBODY, TEAMS, Floats

FLIPS = np.array([(1, 1), (-1, -1), (1, -1), (-1, 1)], np.float32)
FAR = 20.0  # m: no one event counts for more
CLEAR = 15.0  # m, over all events, by which a flip must bring them nearer


def _best_flip(points: Floats, reference: Floats) -> Floats:
    """Chooses no flip unless one at least halves the distance."""
    gaps = points * FLIPS[:, None] - reference
    cost = np.minimum(np.hypot(gaps[..., 0], gaps[..., 1]), FAR).sum(1)
    best = cost.argmin()
    return np.asarray(FLIPS[best if cost[0] - cost[best] >= max(CLEAR, cost[best]) else 0])


def turn_events(recording: Recording, events: pl.DataFrame, quality: Quality) -> pl.DataFrame:
    """Each period and team is checked against the ball, or with no ball against the player."""
    points = events["start_x", "start_y"].to_numpy()
    frame = events["start_frame"].fill_null(NOBODY).to_numpy()
    actor = player_indices(events["from"], recording.players)
    reference = recording.ball[frame]
    by_actor = np.isnan(reference[:, 0]) & (actor != NOBODY)
    reference[by_actor] = recording.positions[frame[by_actor], actor[by_actor]]
    usable = (frame != NOBODY) & ~np.isnan(points + reference).any(1)

    period = events["period"].to_numpy()
    flips = np.ones((len(events), 2), np.float32)
    sides = [events["team"].eq_missing(team).to_numpy() for team in TEAMS]
    for number in np.unique(period[usable]):
        own = period == number
        # The period's flip goes first, for a team that has too few events to show its own.
        for group in (own, own & sides[0], own & sides[1]):
            rows = group & usable
            flips[group] *= _best_flip(points[rows] * flips[rows], reference[rows])
    turned = (flips < 0).any(1) & ~np.isnan(points).all(1)
    detail = "events whose coordinates were turned or mirrored to fit the tracking"
    quality.note("event_direction", "repaired", int(turned.sum()), detail)
    return events.with_columns(
        pl.col(f"{edge}_{axis}") * flips[:, at]
        for edge in ("start", "end")
        for at, axis in enumerate("xy")
    )
