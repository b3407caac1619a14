"""V_frame, V_scenario and V_timing: equations 6 to 8 of the space paper."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from models.domain.match import Frames, Player, team_indices
from models.domain.params import Params
from models.domain.scenes import Maps, Scenes
from models.domain.sport import ControlName, Sport
from models.domain.types import Floats, Ints
from models.kernels.jit import kernel
from models.space.pbcf import weighted_pbcf
from models.space.ppcf import weighted_control
from models.space.wuppcf import weighted_throws
from models.timing import omega, scenarios
from models.timing.replies import Defence
from models.timing.scenarios import Runs
from models.timing.ticks import Ticks

TIE = 1e-4  # scenarios this close are as good as each other
FRAMES_AT_ONCE = 16_000  # This many hide NumPy's overhead, and still fit in the cache.
_PER_PLAYER = ("positions", "velocities", "attacking", "keeper", "holder")


@dataclass(frozen=True)
class ControlFunction:
    """It sums each player's control with weights, over points that differ between frames."""

    weighted: Callable[[Scenes, Floats, Floats, Sport, Params, bool], Maps]
    has_edges: bool = False  # such as the marker's shadow


CONTROLS: dict[ControlName, ControlFunction] = {
    "ppcf": ControlFunction(weighted_control),
    "wuppcf": ControlFunction(weighted_throws, has_edges=True),
    "pbcf": ControlFunction(weighted_pbcf, has_edges=True),
}


def _without_absentees(scenes: Scenes, params: Params) -> tuple[Scenes, Ints]:
    """Give the scenes and the players left in them. Absent ones would cost as much time."""
    named = [player in params.players for player in scenes.player_ids]
    seen = np.flatnonzero(scenes.present.any(0) | np.array(named))
    if len(seen) == len(named):
        return scenes, seen
    columns = {name: getattr(scenes, name).take(seen, 1) for name in _PER_PLAYER}
    return replace(scenes, player_ids=[scenes.player_ids[at] for at in seen], **columns), seen


@dataclass(frozen=True)
class Valuer:
    control: ControlFunction
    sport: Sport  # with the match's pitch
    params: Params

    def frames(self, frames: Frames, players: list[Player], runner: Ints) -> tuple[Floats, Floats]:
        """Give Ω and V_frame for each frame's runner, or NaN with no runner, ball or defence."""
        each = np.arange(len(frames))
        position = frames.positions[each, runner]
        velocity = frames.velocities[each, runner].astype(np.float32)
        region = omega.meeting(position, velocity, frames.ball, float(self.params.ball_speed))
        served = (frames.possession == team_indices(players)[runner]) & (frames.holder != runner)
        region[~(served & omega.in_play(region, position, self.sport.pitch))] = np.nan
        values = np.where(np.isnan(position + frames.ball)[:, 0], np.nan, 0).astype(np.float32)

        met = np.flatnonzero(~np.isnan(region[:, 0]))
        every = frames.scenes(players)
        groups = omega.sampled(region[met], self.sport.pitch, self.params, self.control.has_edges)
        for group, points, weights in groups:
            rows = met[group]
            scenes, seen = _without_absentees(every[rows], self.params)
            maps = self.control.weighted(scenes, points, weights, self.sport, self.params, False)
            values[rows] = maps.share[np.arange(len(rows)), np.searchsorted(seen, runner[rows])]
            values[rows[~(scenes.present & ~scenes.attacking).any(1)]] = np.nan
        return region, values

    def scenarios(
        self, ticks: Ticks, runs: Runs, shifts: Ints, window: int, defence: Defence | None
    ) -> tuple[Floats, Floats]:
        """Give V_scenario and the peak V_frame for `shifts` (runs × n), or NaN outside the data."""
        possible = scenarios.possible(runs, shifts)
        best, peak = np.full((2, *possible.shape), np.nan, np.float32)
        run, column = np.nonzero(possible)
        batch = np.cumsum((runs.end - runs.start + 1)[run]) // FRAMES_AT_ONCE
        for own in np.split(np.arange(len(run)), np.flatnonzero(np.diff(batch)) + 1):
            at = run[own], column[own]
            frames, runner, stops = scenarios.during(ticks, runs, run[own], shifts[at], defence)
            _, values = self.frames(frames, ticks.players, runner)
            best[at] = largest_means(values, stops, window)
            peak[at] = largest_means(values, stops, 1)
        return best, peak


@kernel
def largest_means(values: Floats, stops: Ints, window: int) -> Floats:
    """Give the largest moving average of each stretch of values, or NaN if any of them is."""
    largest = np.zeros(len(stops), np.float32)
    start = 0
    for index, stop in enumerate(stops):
        width = min(window, stop - start)
        total = 0.0
        for at in range(start, stop):
            total += values[at] - (values[at - width] if at - width >= start else 0)
            if at - start >= width - 1 and not total / width <= largest[index]:
                largest[index] = total / width
        start = stop
    return largest


def best_timing(values: Floats, shifts: Ints) -> tuple[Floats, Ints]:
    """Give V_timing, NaN with no other scenario, and the best column, nearest 0 in a tie."""
    real = shifts == 0
    other = np.fmax.reduce(values[:, ~real], axis=1, initial=np.nan)
    good = values >= np.fmax.reduce(values, axis=1, initial=0)[:, None] - TIE
    return values[:, real][:, 0] - other, np.where(good, np.abs(shifts), np.inf).argmin(1)
