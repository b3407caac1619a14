"""What a run is worth in threat: as a pass option, and for the teammate whom it frees."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from models.domain.match import Frames, team_indices
from models.domain.params import Params
from models.domain.sport import Sport
from models.domain.types import NOBODY, Flags, Floats, Ints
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


def _offers(frames: Frames, ticks: Ticks, sport: Sport, params: Params, counted: Flags) -> Floats:
    """Give, by frame and player, the chance that a pass to them arrives, times the threat there."""
    offers = np.zeros(frames.positions.shape[:2], np.float32)
    rows = np.flatnonzero(counted & frames.playable(ticks.players))
    if len(rows):
        options = pass_options(frames[rows].scenes(ticks.players), sport, params)
        offers[rows] = np.nan_to_num(options.completion * options.threat_there)
    return offers


def _passers(ticks: Ticks, real: Frames, rows: Ints, runner: Ints, sport: Sport) -> Ints:
    """Give, for each frame, the teammate who could pass to the runner, or NOBODY.

    Nobody can pass a ball that is in flight or loose, so that is left to whoever held it last.
    """
    teams = team_indices(ticks.players)
    mates = (teams == teams[runner, None]) & (np.arange(len(teams)) != runner[:, None])
    gaps = np.linalg.norm(real.positions - real.ball[:, None], axis=2)
    gaps[~mates | np.isnan(gaps)] = np.inf
    held = ticks.last_held[rows]
    last = np.where(rows - held <= scenarios.LONGEST_FLIGHT, ticks.frames.holder[held], NOBODY)
    loose = np.where(gaps.min(1) <= 2 * sport.reach, gaps.argmin(1), last)
    passer = np.where(real.holder == NOBODY, loose, real.holder)
    able = (passer != NOBODY) & np.isfinite(gaps[np.arange(len(rows)), passer])
    return np.where(able & (real.possession == teams[runner]), passer, NOBODY)


def _under_way(runs: Runs, stops: Ints) -> Flags:
    """Flag the moments after each run's first third, which shows only where the player stood.
    A pass to the runner that leaves sooner counts from just before it."""
    lengths = np.diff(stops, prepend=0)
    before_pass = (runs.release - runs.start) // EVERY - (WINDOW - 1)
    first = np.minimum(lengths // 3, np.where(runs.thrower == NOBODY, lengths, before_pass))
    return np.asarray(np.arange(stops[-1]) >= np.repeat(stops - lengths + first, lengths))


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
    sport = setup.valuer.sport
    passer = _passers(
        ticks, real, scenarios.rows_during(runs, each, 0 * each, EVERY)[0], runner, sport
    )
    counted = _under_way(runs, stops) & (passer != NOBODY)
    loose = np.flatnonzero(counted & (real.holder == NOBODY))
    for frames in (real, never):
        frames.holder[loose], frames.ball[loose] = (
            passer[loose],
            real.positions[loose, passer[loose]],
        )
    # Offside is judged on the real play alone. A line that is a step deeper opens no space.
    eligible = ~sport.left_out(real.scenes(ticks.players), setup.params)
    params = setup.params.model_copy(update={"offside": False})
    # The runner is left out of the last two, so a teammate gains only by where defenders are drawn.
    offers, made, unmade = (
        _offers(frames, ticks, sport, params, counted) * eligible
        for frames in (real, _without(real, runner), _without(never, runner))
    )
    own = offers[np.arange(len(real)), runner]
    offered = largest_means(own, stops, WINDOW)
    gains = np.ascontiguousarray((made - unmade).T)
    opened = np.array([largest_means(gain, stops, WINDOW) for gain in gains])
    worth = own + gains.max(0)
    for at, teammate in enumerate(opened.argmax(0)):
        offer, opening = round(float(offered[at]), 5), round(float(opened[teammate, at]), 5)
        rows = slice(stops[at - 1] if at else 0, stops[at])
        yield {
            "value": round(offer + opening, 5),
            "threat_offered": offer,
            "peak_time": float(real.time[rows][worth[rows].argmax()]),
            "space_opened": opening,
            "opened_for": ticks.players[teammate].id if opening >= LEAST_OPENED else None,
        }
