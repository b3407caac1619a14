"""A pitch on a page, with a map, players, their velocities and the ball."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import compress

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import LineCollection, PathCollection, PolyCollection
from matplotlib.font_manager import FontProperties
from matplotlib.patches import Circle, PathPatch, Rectangle
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.transforms import AffineDeltaTransform

from models.domain.types import Floats, Team
from services.rendering.heat import Heat
from services.rendering.legend import LEGEND, Roster, Scale, printable
from services.rendering.markings import Markings
from services.rendering.page import PAGE, Canvas

ARROW_SECONDS = 1.0  # an arrow ends where the player would be this much later
FADE = 0.75  # how much of a map the ground covers outside the visible area
_TALLEST = 8.0
_LARGEST_MARKER = 11  # points
_CIRCLE = np.asarray(Path.unit_regular_polygon(40).vertices)


@dataclass(frozen=True)
class DrawnFrame:
    positions: Floats  # players × 2, NaN where absent
    velocities: Floats
    ball: Floats
    attacking_team: Team | None
    direction: int  # the sign of x towards which the attacking team plays
    values: Floats | None = None  # rows × columns
    reconstructed: bool = False  # the ball
    uncertainty: float = 0  # of the ball, in metres
    errors: Floats | None = None  # by player, m to expect of an estimate; 0 if seen
    visible_area: Floats | None = None  # corners × 2, padded with NaN


@lru_cache(maxsize=512)
def _lettering(text: str, radius: float) -> Path:
    """Give outlines that are centred on the origin. They draw much faster than text does."""
    text = printable(text, 2).strip().replace("$", r"\$")
    if not text:
        return Path(np.zeros((1, 2)), [Path.MOVETO])
    letters = TextPath((0, 0), text, 1.05 * radius, FontProperties(weight="bold"))
    points = np.asarray(letters.vertices)
    inked = points[np.asarray(letters.codes) != Path.CLOSEPOLY]
    centre = (inked.min(0) + inked.max(0)) / 2 if len(inked) else 0
    return Path(points - centre, letters.codes)


def axes_height(marks: Markings, width: float) -> float:
    reach_x, reach_y = _reach(marks)
    return min(width * reach_y / reach_x, _TALLEST)


def _reach(marks: Markings) -> tuple[float, float]:
    return marks.pitch.length / 2 + marks.margin[0], marks.pitch.width / 2 + marks.margin[1]


@dataclass(frozen=True)
class CloseUp:
    points: Floats  # to be seen, with room around them
    height: float

    def view(self, marks: Markings, width: float) -> list[tuple[float, float]]:
        """Give the limits of x and y. They pass the pitch's margin only if the points need it."""
        low, high = np.nanmin(self.points, 0), np.nanmax(self.points, 0)
        shape = np.array([width, self.height])
        whole = np.array(_reach(marks))
        wanted = np.minimum((high - low) / 2 + 0.1 * marks.pitch.length, whole)
        reach = shape * (wanted / shape).max()
        slack = np.maximum(whole - reach, 0)
        middle = np.clip((low + high) / 2, -slack, slack)
        return list(zip(middle - reach, middle + reach, strict=True))


class PitchAxes:
    """`show` moves what is already drawn, so that only `moving` and `heading` change."""

    def __init__(
        self,
        canvas: Canvas,
        marks: Markings,
        roster: Roster,
        place: tuple[float, float, float],  # left, top and width
        scale: Scale | None = None,
        close_up: CloseUp | None = None,
    ) -> None:
        reach_x, reach_y = _reach(marks)
        left, top, width = place
        height = close_up.height if close_up else axes_height(marks, width)
        self.axes = axes = canvas.axes(left, top, width, height)
        axes.set_axis_off()
        view = (
            close_up.view(marks, width) if close_up else [(-reach_x, reach_x), (-reach_y, reach_y)]
        )
        axes.set(xlim=view[0], ylim=view[1], aspect="equal")
        axes.set_autoscale_on(False)
        self.points = 72 * height / (view[1][1] - view[1][0])  # in a metre
        self._radius = min(marks.player_radius, _LARGEST_MARKER / self.points)
        ground = Rectangle((-reach_x, -reach_y), 2 * reach_x, 2 * reach_y, color=LEGEND.ground)
        axes.add_patch(ground).set_zorder(0)
        self._heat = Heat(axes, marks.pitch, scale) if scale else None
        weight = (width / PAGE) ** 0.5
        self._tints = np.array([LEGEND.teams[player.team] for player in roster.players])
        self._roster = roster
        self._outline = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (reach_x, reach_y)
        self._fade = PathPatch(
            Path(self._outline), color=LEGEND.ground, alpha=FADE, linewidth=0, zorder=1.5
        )
        self.moving: list[Artist] = [*filter(None, [self._heat]), axes.add_patch(self._fade)]
        self.moving += self._lines(marks, weight)
        self._add_players_and_ball(weight)
        self.heading = canvas.text(
            left + width / 2, top + height + 0.17, "", ha="center", weight="bold"
        )

    def _lines(self, marks: Markings, weight: float) -> list[Artist]:
        lines = LineCollection(
            [np.array(line.points) for line in marks.lines],
            colors=LEGEND.lines,
            linewidths=[weight * (2 if line.heavy else 1) for line in marks.lines],
            linestyles=[(0, (5, 5)) if line.dashed else "solid" for line in marks.lines],
            zorder=2,
        )
        x, y = np.reshape(marks.spots, (-1, 2)).T
        [spots] = self.axes.plot(x, y, "o", color=LEGEND.lines, ms=3.7 * weight, mew=0, zorder=2)
        return [self.axes.add_collection(lines, autolim=False), spots]

    def _add_players_and_ball(self, weight: float) -> None:
        axes = self.axes
        disc = Path.circle(radius=self._radius)
        # Each number follows its own disc, so that a marker on top hides the one below whole.
        self._shapes = [
            (disc, _lettering(shirt, self._radius)) for shirt in self._roster.shirts.values()
        ]
        self._arrows = PolyCollection([], linewidths=0, zorder=4)
        self._markers = PathCollection(
            [],
            edgecolor="white",
            linewidths=[1.2 * weight, 0],
            zorder=5,
            transform=AffineDeltaTransform(axes.transData),
            offset_transform=axes.transData,
        )
        self._errors = PolyCollection([], alpha=0.13, linewidths=0, zorder=3)
        self._uncertainty = Circle((0, 0), 0, color=LEGEND.accent, alpha=0.2, linewidth=0, zorder=3)
        self._ball = Circle((0, 0), 0.5 * self._radius, linewidth=1.6 * weight, zorder=7)
        self.moving += [
            axes.add_collection(self._errors, autolim=False),
            axes.add_patch(self._uncertainty),
            axes.add_collection(self._arrows, autolim=False),
            axes.add_collection(self._markers, autolim=False),
            axes.add_patch(self._ball),
        ]

    def _arrow_shapes(self, start: Floats, velocity: Floats) -> np.ndarray:
        """Each arrow begins at the marker's edge, so that a slow player's still shows."""
        step = (velocity[:, 0] + 1j * velocity[:, 1]) * ARROW_SECONDS
        length, unit = np.abs(step)[:, None], np.exp(1j * np.angle(step))[:, None]
        head = np.minimum(0.7 * self._radius, length)
        along = self._radius + np.hstack([0 * head, length - head, length - head, length])
        half = along + 1j * head * np.array([0.12, 0.12, 0.45, 0])
        outline = np.hstack([half, half[:, -2::-1].conj()]) * unit
        return np.asarray(np.stack([outline.real, outline.imag], -1) + start[:, None])

    def fade_players(self) -> None:
        for artist in (self._arrows, self._markers):
            artist.set_alpha(0.5)

    def highlight(self, at: Floats) -> None:
        halo = Circle((at[0], at[1]), 1.5 * self._radius, facecolor="#ffe14d", edgecolor=LEGEND.ink)
        self.axes.add_patch(halo).set_zorder(4.5)

    def ring(self, centre: tuple[float, float], radius: float) -> None:
        style = {"facecolor": (LEGEND.accent, 0.15), "edgecolor": LEGEND.accent, "linewidth": 1.8}
        self.axes.add_patch(Circle(centre, radius)).set(zorder=8, **style)

    def _fade_outside(self, area: Floats | None) -> None:
        corners = np.zeros((0, 2)) if area is None else area[~np.isnan(area[:, 0])]
        self._fade.set_visible(len(corners) > 2)
        if len(corners) > 2:
            # A hole must run the other way round from the outline, which is anticlockwise.
            x, y = corners.T
            hole = corners[::-1] if x @ np.roll(y, -1) > y @ np.roll(x, -1) else corners
            rings = (Path([*ring, ring[0]], closed=True) for ring in (self._outline, hole))
            self._fade.set_path(Path.make_compound_path(*rings))

    def show(self, moment: DrawnFrame, ceiling: float = 1) -> None:
        if self._heat:
            self._heat.show(moment.values, moment.attacking_team, ceiling)
        present = ~np.isnan(moment.positions[:, 0])
        at = moment.positions[present]
        tints = self._tints[present].tolist()
        velocity = np.nan_to_num(moment.velocities[present].astype(np.float32))
        self._arrows.set(verts=self._arrow_shapes(at, velocity), facecolor=tints)
        errors = np.zeros(len(at)) if moment.errors is None else moment.errors[present]
        estimated = errors > 0
        self._errors.set(
            verts=at[estimated, None] + errors[estimated, None, None] * _CIRCLE,
            facecolor=list(compress(tints, estimated)),
        )
        self._fade_outside(moment.visible_area)
        # An estimated player's marker is hollow: it has the colours of a seen one's, swapped.
        inks = [
            ink
            for tint, hollow in zip(tints, estimated, strict=True)
            for ink in (("white", tint) if hollow else (tint, "white"))
        ]
        self._markers.set(
            paths=[part for both in compress(self._shapes, present) for part in both],
            offsets=at.repeat(2, 0),
            facecolor=inks,
            edgecolor=[ink for ink in inks[1::2] for _ in range(2)],
        )
        fill, edge = (LEGEND.accent, "white") if moment.reconstructed else ("white", LEGEND.ink)
        seen = not np.isnan(moment.ball[0])
        self._ball.set(visible=seen, center=moment.ball, facecolor=fill, edgecolor=edge)
        self._uncertainty.set(visible=seen and moment.reconstructed, center=moment.ball)
        self._uncertainty.set_radius(float(np.nan_to_num(moment.uncertainty)))
        self.heading.set_text("")
        if team := moment.attacking_team:
            words = f"{self._roster.name(team)} attack"
            text = f"{words}  ⟶" if moment.direction > 0 else f"⟵  {words}"
            self.heading.set(text=text, color=LEGEND.teams[team])
