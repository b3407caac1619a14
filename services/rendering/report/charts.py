"""The drawings that sum a match up: the flow of threat, and where attacks and runs went."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np
import polars as pl

from models.analysis.moments import flow_table
from models.domain.types import TEAMS
from services.rendering.legend import LEGEND, printable
from services.rendering.report import svg
from services.rendering.report.cards import LARGE
from services.rendering.report.pitch_drawing import PitchDrawing
from services.rendering.report.reported_match import MatchSide, ReportedMatch, Row
from services.rendering.wording import clock, sentence

WIDTH, LEFT, MIDDLE, REACH = 960, 44, 138, 96  # of the flow chart, in its own units
GAP = 10  # between periods
MOST_BARS = 130
STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600)  # s
MOST_PATHS = 60


def _step(seconds: float, most: int) -> int:
    return next((step for step in STEPS if seconds / step <= most), int(seconds / most) + 1)


class FlowChart:
    """The home team's bars stand above the axis, and the away team's hang below it."""

    def __init__(self, match: ReportedMatch) -> None:
        self._match = match
        played = match.tables["flow"].group_by("period").agg(pl.max("time") - pl.min("time"))
        seconds = float(played["time"].sum())
        self.step = _step(seconds, MOST_BARS)
        self._tick = _step(seconds, 12)
        self._flow = flow_table(match.tables["flow"], self.step)
        spans = self._flow.group_by("period").agg(start=pl.min("time"), end=pl.max("time"))
        self._spans = {p: (start, end + self.step) for p, start, end in sorted(spans.rows())}
        gap = min(GAP, 200 / len(self._spans))
        lengths = [end - start for start, end in self._spans.values()]
        self._scale = (WIDTH - LEFT - 12 - gap * (len(lengths) - 1)) / sum(lengths)
        lefts = accumulate((length * self._scale + gap for length in lengths), initial=LEFT)
        self._lefts = dict(zip(self._spans, lefts, strict=False))

    def _x(self, period: int, time: float) -> float:
        return float(self._lefts[period] + (time - self._spans[period][0]) * self._scale)

    def _axes(self) -> list[str]:
        shapes = []
        foot = MIDDLE + REACH + 28
        names = {period: sentence(self._match.words.period(period)) for period in self._spans}
        widths = [(end - start) * self._scale for start, end in self._spans.values()]
        if min(widths) < 7 * max(map(len, names.values())):
            names = {period: str(period) for period in names}
            shapes.append(svg.label(0, foot + 16, "Period", 12, text_anchor="start"))
        for period, (start, end) in self._spans.items():
            left, right = self._x(period, start), self._x(period, end)
            shapes.append(svg.rectangle(left, MIDDLE - REACH, right - left, 2 * REACH))
            name = names[period]
            if right - left > 14:
                shapes.append(svg.label((left + right) / 2, foot + 16, name, 12, fill=LEGEND.ink))
            first = -(-start // self._tick) * self._tick
            ticks = np.arange(first, end - 30 / self._scale, self._tick)
            for time in ticks.tolist() if right - left > 90 else []:
                text = clock(time) if self._tick < 60 else f"{time / 60:.0f}'"
                shapes.append(svg.label(self._x(period, time), foot, text, 11))
        for level in (-1, -0.5, 0, 0.5, 1):
            y = MIDDLE - level * REACH
            shapes.append(svg.line([(LEFT, y), (WIDTH - 12, y)], "#d5d9dd", 0.7))
            shapes.append(svg.label(LEFT - 6, y, f"{abs(level):.0%}", 11, text_anchor="end"))
        return shapes

    def _marks(self, numbered: Sequence[Row]) -> list[str]:
        """Mark each shot and goal, and number the moments that have pictures."""
        shapes = []
        numbers = {row["id"]: number for number, row in enumerate(numbered, 1)}
        taken = dict.fromkeys(TEAMS, 0.0)  # This is the x of each team's last number.
        for row in self._match.tables["moments"].sort("period", "time").iter_rows(named=True):
            x, colour = self._x(row["period"], row["time"]), LEGEND.teams[row["team"]]
            up = 1 if row["team"] == TEAMS[0] else -1
            y = MIDDLE - up * row["threat"] * REACH
            if self._match.knows_shots and row["outcome"] in ("goal", "shot"):
                fill = LEGEND.ink if row["outcome"] == "goal" else "white"
                shapes.append(svg.circle(x, y, 4, fill, stroke=LEGEND.ink, stroke_width=1.3))
            if number := numbers.get(row["id"]):
                style = {"fill": colour, "font_weight": "bold"}
                edge, beside = MIDDLE - up * (REACH + 4), max(x, taken[row["team"]] + 12)
                taken[row["team"]] = beside
                shapes.append(svg.line([(x, y - up * 5), (beside, edge)], colour, 0.6))
                shapes.append(svg.label(beside, edge - up * 8, str(number), 13, **style))
        return shapes

    def svg(self, numbered: Sequence[Row]) -> str:
        shapes = self._axes()
        width = max(self.step * self._scale - 1, 0.7)
        for period, time, *threats in self._flow.select("period", "time", *TEAMS).rows():
            for team, threat, above in zip(TEAMS, threats, (1, 0), strict=True):
                top, height = MIDDLE - above * threat * REACH, threat * REACH
                x = self._x(period, time)
                shapes.append(svg.rectangle(x, top, width, height, LEGEND.teams[team]))
        x = float(LEFT)
        for team, arrow in zip(TEAMS, "▲▼", strict=True):
            name = f"{arrow} {printable(self._match.words.teams[team], 30)}"
            style = {"fill": LEGEND.teams[team], "font_weight": "bold", "text_anchor": "start"}
            shapes.append(svg.label(x, 8, name, 13, **style))
            x += 24 + 9.5 * len(name)
        terms = self._match.words.terms
        key = f"● {terms.goal}" + "\u2003○ shot" * (not self._match.words.sport.goal.is_line)
        key *= self._match.knows_shots
        shapes.append(svg.label(WIDTH - 12, 8, key, 12, text_anchor="end"))
        shapes += self._marks(numbered)
        return svg.drawing(WIDTH, MIDDLE + REACH + 54, "Both teams' threat over time", shapes)


def turned(sides: Sequence[MatchSide], rows: pl.DataFrame) -> np.ndarray:
    """Give for each row the factors that put its x and y on the first side's pitch, going +x."""
    pitch = sides[0].match.info.pitch
    factors = [
        np.array([pitch.length / own.length, pitch.width / own.width])
        * sides[at].match.direction(sides[at].team, period)
        for at, period in rows.select("side_index", "period").rows()
        for own in [sides[at].match.info.pitch]
    ]
    return np.reshape(factors, (-1, 2))


def attacks_map(sides: Sequence[MatchSide], moments: pl.DataFrame) -> str:
    """Draw a dot where each attack was most dangerous. It is filled if the attack had a shot."""
    drawn = PitchDrawing(sides[0].match.info, 1, LARGE)
    places = drawn.at(moments.select("x", "y").to_numpy() * turned(sides, moments))
    for (x, y), (threat, outcome) in zip(places, moments["threat", "outcome"].rows(), strict=True):
        colour = sides[0].colour
        fill = {"goal": LEGEND.ink, "shot": colour}.get(outcome, "none")
        drawn.shapes.append(svg.circle(x, y, 7 * threat**0.5, fill, stroke=colour, opacity=0.75))
    return drawn.svg("Where the attacks were most dangerous")


def runs_map(sides: Sequence[MatchSide], runs: pl.DataFrame) -> str:
    drawn = PitchDrawing(sides[0].match.info, 1, LARGE)
    runs = runs.head(MOST_PATHS)
    for factors, path in zip(turned(sides, runs), runs["path"].to_list(), strict=True):
        points = np.array([(point["x"], point["y"]) for point in path]) * factors
        drawn.arrow(points, sides[0].colour, width=1.4)
    return drawn.svg("The paths of the runs")
