"""What a run is worth in threat: as a pass option, and for the teammate whom it frees."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from models.domain.match import Frames, team_indices
from models.domain.types import NOBODY, Floats, Ints
from models.space.pass_options import pass_options
from models.timing import scenarios
from models.timing.replies import Defence
from models.timing.scenarios import NEVER, Runs
from models.timing.setup import TimingSetup
from models.timing.ticks import Ticks
from models.timing.value import largest_means

EVERY = 3  # ticks between the moments of a run that are valued
WINDOW = 2  # moments in the moving average, so that one frame's noise is no peak
LEAST_OPENED = 0.001  # Less than this names no teammate.


def _offers(frames: Frames, ticks: Ticks, setup: TimingSetup, runner: Ints) -> Floats:
    """Give, by frame and player, the chance that a pass to them arrives, times the threat there."""
    offers = np.zeros(frames.positions.shape[:2], np.float32)
    attacking = frames.possession == team_indices(ticks.players)[runner]
    rows = np.flatnonzero(attacking & frames.playable(ticks.players))
    if len(rows):
        options = pass_options(frames[rows].scenes(ticks.players), setup.valuer.sport, setup.params)
        offers[rows] = np.nan_to_num(options.completion * options.threat_there)
    return offers


def _without(frames: Frames, runner: Ints) -> Frames:
    positions = frames.positions.copy()
    positions[np.arange(len(frames)), runner] = np.nan
    return replace(frames, positions=positions)


def threats(
    ticks: Ticks, runs: Runs, setup: TimingSetup, defence: Defence
) -> Iterator[dict[str, Any]]:
    """Yield each run's fields of threat. The defenders reply to its absence under any setup."""
    each = np.arange(len(runs.start))
    real, runner, stops = scenarios.during(ticks, runs, each, 0 * each, None, EVERY)
    alone = runs._replace(defender=np.full_like(runs.defender, NOBODY))
    never, _, _ = scenarios.during(ticks, alone, each, np.full_like(each, NEVER), defence, EVERY)
    own = _offers(real, ticks, setup, runner)[np.arange(len(real)), runner]
    offered = largest_means(own, stops, WINDOW)

    # The runner is left out of both, so a teammate gains only by where the defenders were drawn.
    made, unmade = (_offers(_without(one, runner), ticks, setup, runner) for one in (real, never))
    gains = np.ascontiguousarray((made - unmade).T)
    opened = np.array([largest_means(gain, stops, WINDOW) for gain in gains])
    moments = zip(np.split(real.time, stops[:-1]), np.split(own, stops[:-1]), strict=True)
    peaks = [float(time[offers.argmax()]) for time, offers in moments]
    for at, teammate in enumerate(opened.argmax(0)):
        offer, opening = round(float(offered[at]), 5), round(float(opened[teammate, at]), 5)
        yield {
            "value": round(offer + opening, 5),
            "threat_offered": offer,
            "peak_time": peaks[at],
            "space_opened": opening,
            "opened_for": ticks.players[teammate].id if opening >= LEAST_OPENED else None,
        }
