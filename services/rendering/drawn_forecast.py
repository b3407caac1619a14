"""A forecast on a pitch: the ball's path, each player's, and the ball's other futures."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from models.domain.types import Floats, Team
from services.rendering.legend import LEGEND

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from services.rendering.page import LegendEntry

BAND = 2.2  # marker radii to each side of the path


@dataclass(frozen=True)
class DrawnForecast:
    """Each path begins at the moment of the forecast, and has a point for each 0.1 s."""

    ball: Floats
    interval: Floats | None  # the two values of x between which the ball should end
    runs: list[tuple[Team, bool, Floats]]  # The flag marks a player who is estimated.
    others: list[tuple[float, Floats]]  # each future's chance, and its ball
    chance: float | None  # if this is one future, and not what is expected

    @property
    def meaning(self) -> str:
        meaning = f"Forecast, {(len(self.ball) - 1) / 10:g} s"
        if self.chance is not None:
            meaning += f": one future, chance {self.chance:.0%}"
        return meaning if self.interval is None else f"{meaning}, with 80% interval"

    def draw(self, axes: "Axes", radius: float) -> list["LegendEntry"]:
        ringed: dict[str, Any] = {"marker": "o", "markevery": [-1], "markerfacecolor": "white"}
        for team, estimated, run in self.runs:
            line: dict[str, Any] = {"color": LEGEND.teams[team], "ls": "--" if estimated else "-"}
            axes.plot(*run.T, lw=1.4, ms=4.5, zorder=4.8, **line, **ringed)
        style: dict[str, Any] = {"color": LEGEND.accent, "zorder": 6.7}
        for chance, path in self.others:
            axes.plot(*path.T, ":", linewidth=0.8 + 3 * chance, **style)
            label = {"boxstyle": "round,pad=0.15", "facecolor": "white", "linewidth": 0}
            x, y = path[-1]
            axes.text(x, y, f"{chance:.0%}", size=8, ha="center", bbox=label, **style)
        axes.plot(*self.ball.T, linewidth=2.4, **ringed, **style)
        if self.interval is not None:
            # The interval is of progress along the pitch, so the band's height means nothing.
            edges = self.ball[-1, 1] - BAND * radius, self.ball[-1, 1] + BAND * radius
            axes.fill_between(self.interval, *edges, alpha=0.2, linewidth=0, **style)
            axes.vlines(self.interval, *edges, linewidth=1.5, **style)
        others = [("┅", LEGEND.accent, "Futures")] * bool(self.others)
        return [("━", LEGEND.accent, self.meaning), *others]
