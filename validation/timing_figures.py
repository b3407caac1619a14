"""Our versions of Figures 3 to 5 of the space paper."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle

from models.domain.match import Match, team_indices
from models.space.map_setup import MapSetup
from models.timing.high_control import Possession
from models.timing.replay import shifted
from models.timing.setup import TimingSetup
from models.timing.ticks import resample
from models.timing.valued_runs import ValuedRun

COLOURS = {"SLC": "#1f6fb5", "OAK": "#c8442c"}
ENDINGS = {"goal": "o", "turnover": "X", "unknown": "s"}
DPI = 90


def distributions(
    detected: list[ValuedRun], marked: list[ValuedRun], team_of: dict[int, str], file: Path
) -> None:
    figure = Figure((9, 5), layout="constrained")
    sets = (("Detected runs", detected), ("Marked runs, defender shifted", marked))
    fields = (("peak_v_frame", "Peak V_frame", (0, 1)), ("v_timing", "V_timing", (-0.8, 0.2)))
    for row, (title, runs) in zip(figure.subplots(2, 2), sets, strict=True):
        for axes, (field, label, span) in zip(row, fields, strict=True):
            values = [[getattr(r, field) for r in runs if team_of[r.period] == t] for t in COLOURS]
            axes.hist(values, 10, span, color=list(COLOURS.values()), label=list(COLOURS))
            axes.set(title=title, xlabel=label, ylabel="Runs")
        row[0].legend(frameon=False)
    figure.savefig(file, dpi=DPI)


def ratios(possessions: list[Possession], team_of: dict[int, str], file: Path) -> None:
    figure = Figure((10, 3.6), layout="constrained")
    axes, clock = figure.subplots(), 0.0
    for one in possessions:
        colour, time = COLOURS[team_of[one.period]], clock + 5 * np.arange(len(one.ratios))
        values = np.array(one.ratios, float)
        axes.plot(time, values, ".-", color=colour)
        axes.plot(time[-1], values[-1], ENDINGS.get(one.outcome, "s"), color=colour, markersize=8)
        axes.text(time.mean(), -0.04, str(one.period), ha="center", color=colour, size=8)
        clock = time[-1] + 10
    for level in (0.3, 0.4):
        axes.axhline(level, color="grey", linewidth=0.7, linestyle="--")
    keys = [Line2D([], [], color=colour, label=team) for team, colour in COLOURS.items()]
    keys += [Line2D([], [], color="k", marker=m, ls="", label=end) for end, m in ENDINGS.items()]
    figure.legend(handles=keys, loc="outside upper center", ncols=5, frameon=False)
    axes.set(
        xticks=[], ylim=-0.06, xlabel="Possessions in 5 s bins", ylabel="Cells with wUPPCF > 0.7"
    )
    figure.savefig(file, dpi=DPI)


def case(match: Match, setup: TimingSetup, maps: MapSetup, run: ValuedRun, file: Path) -> None:
    """The real run and one a second later, each at its peak V_frame."""
    players, grid = match.info.players, maps.grid
    ids, ticks = [player.id for player in players], resample(match.frames, players)
    runner, pair = ids.index(run.player), [ids.index(run.player), ids.index(str(run.defender))]
    figure = Figure((10, 4.8), layout="constrained")
    panels = figure.subplot_mosaic("ab;cc", height_ratios=(3, 2))
    half_x, half_y = setup.pitch.length / 2, setup.pitch.width / 2
    colours = np.array(list(COLOURS.values()))[team_indices(players)]
    for panel, shift, name in (("a", 0, "Real"), ("b", 1, "1 s later")):
        frames = shifted(ticks, setup, run, shift)
        omega, values = setup.valuer.frames(frames, players, np.full(len(frames), runner))
        during = (
            np.abs(frames.time - shift - (run.start + run.end) / 2)
            < (run.end - run.start) / 2 + 0.01
        )
        at = int(np.where(during, values, -1).argmax())
        surface = maps.compute(frames[at : at + 1].scenes(players)).values.reshape(grid.ny, -1)
        axes, value = panels[panel], next(s.value for s in run.v_scenario if s.shift == shift)
        extent = (-half_x, half_x, -half_y, half_y)
        axes.imshow(surface, "Blues", vmin=0, vmax=1.6, origin="lower", extent=extent)
        axes.scatter(*frames.positions[at].T, 22, colours, edgecolors="w", linewidths=0.5)
        for player in pair:
            axes.plot(*frames.positions[: at + 1, player].T, color=colours[player])
            axes.scatter(*frames.positions[at, player], 45, colours[player], edgecolors="k")
        axes.scatter(*frames.ball[at], 12, "k")
        axes.add_patch(Circle(tuple(omega[at, :2]), omega[at, 2], fill=False, color="navy"))
        axes.set(xticks=[], yticks=[], xlim=extent[:2], ylim=extent[2:])
        axes.set_title(f"{name}, at {frames.time[at]:g} s: V_scenario {value:.3f}")
        [line] = panels["c"].plot(frames.time[during], values[during], label=name, linewidth=2)
        panels["c"].plot(frames.time, values, ":", color=line.get_color())
    panels["c"].set(xlabel="Seconds; solid during the run", ylabel="V_frame", ylim=(0, 1))
    panels["c"].legend(frameon=False)
    figure.savefig(file, dpi=DPI)
