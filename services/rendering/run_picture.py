"""A run's real timing beside another, with their V_frame curves: Figure 5 of the space paper."""

from typing import Any

import numpy as np

from models.domain.types import Floats
from services.analyses.maps.playback import Tracks
from services.analyses.timing.runs import Replay, Scenario
from services.analyses.timing.valued_runs import ValuedRun
from services.rendering import pictures
from services.rendering.formats import Picture
from services.rendering.legend import LEGEND, Roster, full_name
from services.rendering.map_figure import FOOT, team_keys
from services.rendering.markings import markings
from services.rendering.page import EDGE, MUTED, PAGE, Canvas, page, ticks
from services.rendering.pitch_axes import CloseUp, PitchAxes

GAP, TOP, PANEL, CHART = 0.2, 1.3, 3.7, 1.7
HALF = (PAGE - 2 * EDGE - GAP) / 2
INKS = LEGEND.ink, LEGEND.accent


def _timing(shift: float) -> str:
    return f"{abs(shift):g} s {'later' if shift > 0 else 'earlier'}" if shift else "Real run"


def rival(run: ValuedRun) -> float:
    """The best shift; or, where the real timing is the best, the next best."""
    others = ((one.value, one.shift) for one in run.v_scenario if one.shift)
    return run.best_shift or max(others, default=(0, 0))[1]


def _runner(replay: Replay) -> str:
    return next(full_name(one) for one in replay.match.players if one.id == replay.run.player)


def describe(replay: Replay) -> str:
    return f"{_runner(replay)}: {_timing(replay.shift).lower()}"


def _during(scenario: Scenario) -> np.ndarray:
    return np.asarray((scenario.time >= scenario.start) & (scenario.time <= scenario.end))


def _track(replay: Replay) -> Floats:
    runner = [player.id for player in replay.match.players].index(replay.run.player)
    return replay.frames.positions[:, runner]


def _panel(
    sheet: Canvas, replay: Replay, scenario: Scenario, left: float, ink: str, close_up: CloseUp
) -> int:
    """At the run's highest V_frame, whose row it returns."""
    match, during = replay.match, _during(scenario)
    row = int(np.where(during, np.nan_to_num(scenario.v_frame), -1).argmax())
    track = _track(replay)
    marks, scale = markings(match.sport, match.pitch), LEGEND.models[scenario.model]
    board = PitchAxes(sheet, marks, Roster.of(match), (left, TOP, HALF), scale, close_up)
    surface = replay.map_at(scenario.time[row])
    board.show(pictures.moment_at(Tracks.plain(match, replay.frames), row, surface.values))
    board.axes.plot(*track[during].T, color=ink, linewidth=1.8, zorder=3)
    board.highlight(track[row])
    omega = scenario.omega
    board.ring((omega.x[row], omega.y[row]), omega.radius[row])
    best = " (best)" if scenario.shift == scenario.run.best_shift else ""
    sheet.text(left, TOP - 0.17, _timing(scenario.shift) + best, 12.5, weight="bold", color=ink)
    value = f"V_scenario {scenario.v_scenario:.3f}  ·  {pictures.clock(scenario.time[row])}"
    sheet.text(left + HALF, TOP - 0.17, value, ha="right")
    return row


def _chart(sheet: Canvas, left: float, top: float, width: float, across: str, up: str) -> Any:
    chart = sheet.axes(left + 0.6, top, width - 0.6, CHART)
    chart.spines[["top", "right"]].set_visible(False)
    chart.spines[["left", "bottom"]].set_color(MUTED)
    chart.tick_params(colors=MUTED, labelsize=9.5)
    chart.set_xlabel(across, color=MUTED)
    chart.set_ylabel(up, color=MUTED)
    chart.grid(axis="y", color="#e4e8ec")
    chart.set_axisbelow(True)
    return chart


def compared(real: Replay, other: Replay, picture: Picture) -> bytes:
    match, run = real.match, real.run
    scenarios = real.scenario(), other.scenario()
    seen = [
        points[_during(scenario)]
        for replay, scenario in zip((real, other), scenarios, strict=True)
        for points in (_track(replay), replay.frames.ball)
    ]
    charts, close_up = TOP + PANEL + 0.5, CloseUp(np.vstack(seen), PANEL)
    foot, cast = charts + CHART + 0.6, Roster.of(match)
    with page(foot + FOOT, picture) as sheet:
        when = f"Period {run.period}, {pictures.clock(run.start)}"
        sheet.heading(
            pictures.title(match), pictures.caption(match, f"Run by {_runner(real)}", when)
        )
        curves = _chart(sheet, EDGE, charts, 7.6, "Seconds from the real start", "V_frame")
        bars = _chart(sheet, EDGE + 7.9, charts, 3.5, "Shift of the start (s)", "V_scenario")
        lefts = EDGE, EDGE + HALF + GAP
        for replay, scenario, left, ink in zip((real, other), scenarios, lefts, INKS, strict=True):
            row, time = (
                _panel(sheet, replay, scenario, left, ink, close_up),
                scenario.time - run.start,
            )
            curves.plot(time, scenario.v_frame, color=ink, linewidth=1, dashes=(2, 2), alpha=0.6)
            running = np.where(_during(scenario), scenario.v_frame, np.nan)
            curves.plot(time, running, color=ink, linewidth=2.4, label=_timing(scenario.shift))
            curves.plot(time[row], scenario.v_frame[row], "o", color=ink, clip_on=False)
        curves.set_ylim(bottom=0)
        curves.legend(frameon=False, fontsize=9.5)
        shifts, values = zip(*((one.shift, one.value) for one in run.v_scenario), strict=True)
        inks = [{other.shift: INKS[1], 0: INKS[0]}.get(shift, "#c3cbd4") for shift in shifts]
        bars.bar(shifts, values, 0.8 * real.spec.shift_step, color=inks)
        omega = ("○", LEGEND.accent, "Ω, where a pass meets the run")
        sheet.key(foot + 0.42, [*team_keys(cast), omega])
        scale = LEGEND.models[real.spec.model]
        sheet.colour_bar(foot + 0.1, scale, ticks(scale, 1, cast))
        return sheet.encode()
