"""Valuing each run's scenarios, and judging its timing under every assumption about defenders."""

import math
from collections.abc import Iterator
from typing import Any, get_args

import numpy as np

from models.domain.types import NOBODY, Flags, Floats, Ints
from models.timing.detection import Spans
from models.timing.replies import Defence
from models.timing.scenarios import NEVER, Runs
from models.timing.setup import Defenders, TimingSetup
from models.timing.ticks import RATE, Ticks, count
from models.timing.value import TIE, best_timing
from models.timing.valued_runs import Verdict

MATERIAL = 0.05  # of V_scenario: five times the tolerance to which V_frame is computed


def _holds(
    ticks: Ticks, runs: Runs, setup: TimingSetup, defence: Defence, values: Floats, best: Ints
) -> Flags:
    """Flag the runs whose best shift gains materially under every assumption, and under each gains
    more than the best shift the other way."""
    shifts = setup.shifts
    real = values[:, len(shifts) // 2]
    holds = values[np.arange(len(best)), best] - real >= MATERIAL
    other_way = (shifts * shifts[best, None] < 0) & ~np.isnan(values)
    rival = np.where(other_way.any(1), shifts[np.where(other_way, values, -1).argmax(1)], 0)
    tried = np.column_stack([shifts[best], rival])
    for defenders in get_args(Defenders):
        if defenders != setup.defenders and holds.any():
            other = setup.model_copy(update={"defenders": defenders})
            some = np.flatnonzero(holds)
            own = other.set_up(ticks, Spans(runs.player[some], runs.start[some], runs.end[some]))
            window, replying = count(setup.window), other.replying(defence)
            first, second = other.valuer.scenarios(ticks, own, tried[some], window, replying)[0].T
            holds[some] = (first - real[some] >= MATERIAL) & ~(second >= first)
    return np.asarray(holds)


def _verdict(values: list[float], shift: float, holds: bool) -> Verdict:
    if holds:
        return "early" if shift > 0 else "late"
    # A run is not on time just because some shifts could not be tried, or none could be reached.
    if any(map(math.isnan, values)) or max(values) <= TIE:
        return "unclear"
    return "on_time" if max(values) - values[len(values) // 2] < MATERIAL else "unclear"


def _known(value: float) -> float | None:
    return None if math.isnan(value) else round(float(value), 5)


def timings(
    ticks: Ticks, runs: Runs, setup: TimingSetup, defence: Defence
) -> Iterator[dict[str, Any] | None]:
    """Yield each run's fields of timing, or None where the real run cannot be valued."""
    wanted = np.tile(np.append(setup.shifts, NEVER), (len(runs.start), 1))
    window, replying = count(setup.window), setup.replying(defence)
    valued, peaks = setup.valuer.scenarios(ticks, runs, wanted, window, replying)
    values, never = valued[:, :-1], valued[:, -1]
    v_timing, best = best_timing(values, setup.shifts)
    holds = _holds(ticks, runs, setup, defence, values, best)

    shifts = (setup.shifts / RATE).tolist()
    middle = len(shifts) // 2
    ids = dict(enumerate(player.id for player in ticks.players)) | {NOBODY: None}
    for at, row in enumerate(values.astype(float).round(5).tolist()):
        if math.isnan(row[middle]):
            yield None
            continue
        shift = shifts[best[at]]
        tried = [pair for pair in zip(shifts, row, strict=True) if not math.isnan(pair[1])]
        yield {
            "thrower": ids[runs.thrower[at]],
            "defender": ids[runs.defender[at]],
            "peak_v_frame": _known(peaks[at, middle]),
            "v_real": row[middle],
            "v_best": row[best[at]],
            "v_never": _known(never[at]),
            "v_timing": _known(v_timing[at]),
            "lost": round(row[best[at]] - row[middle], 5),
            "best_shift": shift,
            "at_limit": shift != 0 and shift in (tried[0][0], tried[-1][0]),
            "verdict": _verdict(row, shift, holds[at]),
            "v_scenario": [{"shift": by, "value": value} for by, value in tried],
        }
