"""A pitch on a figure, with a map, players, their velocities and the ball.

Lengths on the page are inches, and a page is always PAGE inches wide.
"""

import io
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection, PathCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import Circle, Rectangle
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.textpath import TextPath
from PIL import Image

from models.types import Floats, Team
from services.rendering.formats import Picture
from services.rendering.heat import Heat, colours
from services.rendering.legend import LEGEND, Cast, Scale, printable
from services.rendering.markings import Markings

PAGE, EDGE = 12.0, 0.3
MUTED = "#5d6975"
ARROW_SECONDS = 1.0  # an arrow ends where the player would be this much later
_TALLEST = 8.0
_LARGEST_MARKER = 11  # points

_drawing = threading.Lock()  # Matplotlib's fonts and text caches are shared between threads


@dataclass(frozen=True)
class Moment:
    positions: Floats  # players × 2, NaN where absent
    velocities: Floats
    ball: Floats
    attacking_team: Team | None
    direction: int  # the sign of x towards which the attacking team plays
    values: Floats | None = None  # rows × columns
    reconstructed: bool = False  # the ball
    uncertainty: float = 0  # of the ball, in metres


class Page:
    def __init__(self, height: float, picture: Picture) -> None:
        self.height, self.form = height, picture.form
        self.figure = Figure((PAGE, height), dpi=picture.width / PAGE, facecolor="white")
        self.canvas: Any = FigureCanvasAgg(self.figure)

    def axes(self, left: float, top: float, width: float, height: float) -> Any:
        bottom = 1 - (top + height) / self.height
        return self.figure.add_axes((left / PAGE, bottom, width / PAGE, height / self.height))

    def text(self, left: float, top: float, text: str, size: float = 11, **style: Any) -> Text:
        style = {"color": LEGEND.ink, "va": "center", "parse_math": False, **style}
        return self.figure.text(left / PAGE, 1 - top / self.height, text, size=size, **style)

    def heading(self, title: str, subtitle: str) -> Text:
        """Gives the subtitle."""
        self.text(EDGE, 0.36, printable(title, 70), 17, weight="bold")
        return self.text(EDGE, 0.7, printable(subtitle, 125), color=MUTED)

    def colour_bar(self, top: float, scale: Scale, ceiling: float, cast: Cast) -> None:
        width = 3.8
        left = PAGE - EDGE - width
        bar = self.axes(left, top + 0.14, width, 0.14)
        bar.set_axis_off()
        bar.imshow(colours(scale)[None], aspect="auto", interpolation="nearest")
        self.text(PAGE - EDGE, top, scale.meaning, 9.5, ha="right", color=MUTED)
        ticks = ["0", *(f"{100 * ceiling * part:.3g}%" for part in (0.5, 1))]
        if scale.two_sided:
            ticks = [cast.name("away"), "Even", cast.name("home")]
        for at, (tick, align) in enumerate(zip(ticks, ("left", "center", "right"), strict=True)):
            self.text(left + at * width / 2, top + 0.42, tick, 9.5, ha=align)

    def key(self, top: float, entries: Sequence[tuple[str, str, str]]) -> None:
        """Each entry is a symbol, its colour and what it means."""
        left = EDGE
        for symbol, colour, meaning in entries:
            for text, shade, gap in ((symbol, colour, 0.06), (meaning, LEGEND.ink, 0.24)):
                drawn = self.text(left, top, text, 10.5, color=shade)
                left += drawn.get_window_extent().width / self.figure.dpi + gap

    def animate(self, moving: list[Artist]) -> Callable[[], Image.Image]:
        """Draw all else once, and give a function that draws `moving` over it."""
        for artist in moving:
            artist.set_animated(True)
        canvas = self.canvas
        canvas.draw()
        still = canvas.copy_from_bbox(self.figure.bbox)

        def redraw() -> Image.Image:
            canvas.restore_region(still)
            for artist in moving:
                self.figure.draw_artist(artist)
            return self.pixels()

        return redraw

    def pixels(self) -> Image.Image:
        return Image.fromarray(np.asarray(self.canvas.buffer_rgba())).convert("RGB")

    def encode(self) -> bytes:
        out = io.BytesIO()
        if self.form == "svg":
            self.figure.savefig(out, format="svg", metadata={"Date": None})
        else:
            self.figure.draw(self.canvas.get_renderer())
            self.pixels().save(out, "PNG", compress_level=3)
        return out.getvalue()


@contextmanager
def page(height: float, picture: Picture) -> Iterator[Page]:
    with _drawing:
        yield Page(height, picture)


@lru_cache(maxsize=512)
def _lettering(text: str, radius: float) -> Path:
    """Outlines, centred on the origin. They draw much faster than text does."""
    text = printable(text, 2).strip().replace("$", r"\$")
    if not text:
        return Path(np.zeros((1, 2)), [Path.MOVETO])
    letters = TextPath((0, 0), text, 1.05 * radius, FontProperties(weight="bold"))
    points = np.asarray(letters.vertices)
    inked = points[np.asarray(letters.codes) != Path.CLOSEPOLY]
    centre = (inked.min(0) + inked.max(0)) / 2 if len(inked) else 0
    return Path(points - centre, letters.codes)


def board_height(marks: Markings, width: float) -> float:
    reach_x, reach_y = _reach(marks)
    return min(width * reach_y / reach_x, _TALLEST)


def _reach(marks: Markings) -> tuple[float, float]:
    return marks.pitch.length / 2 + marks.margin[0], marks.pitch.width / 2 + marks.margin[1]


@dataclass(frozen=True)
class CloseUp:
    points: Floats  # to be seen, with room around them
    height: float

    def view(self, marks: Markings, width: float) -> list[tuple[float, float]]:
        """The limits of x and y. They pass the pitch's margin only if the points need it."""
        low, high = np.nanmin(self.points, 0), np.nanmax(self.points, 0)
        shape, whole = np.array([width, self.height]), np.array(_reach(marks))
        wanted = np.minimum((high - low) / 2 + 0.1 * marks.pitch.length, whole)
        reach = shape * (wanted / shape).max()
        slack = np.maximum(whole - reach, 0)
        middle = np.clip((low + high) / 2, -slack, slack)
        return list(zip(middle - reach, middle + reach, strict=True))


class Board:
    """`show` moves what is already drawn, so that a clip redraws only `moving`."""

    def __init__(
        self,
        sheet: Page,
        marks: Markings,
        cast: Cast,
        place: tuple[float, float, float],  # left, top and width
        scale: Scale | None = None,
        ceiling: float = 1,
        close_up: CloseUp | None = None,
    ) -> None:
        (reach_x, reach_y), (left, top, width) = _reach(marks), place
        height = close_up.height if close_up else board_height(marks, width)
        self.axes = axes = sheet.axes(left, top, width, height)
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
        self._heat = Heat(axes, marks.pitch, scale, ceiling) if scale else None
        weight = (width / PAGE) ** 0.5
        self._tints = np.array([LEGEND.teams[player.team] for player in cast.players])
        self._cast = cast
        self.moving: list[Artist] = [*filter(None, [self._heat]), *self._lines(marks, weight)]
        self._pieces(weight)
        self._heading = sheet.text(left + width / 2, top + height + 0.17, "", ha="center")
        self._heading.set_fontweight("bold")
        self.moving.append(self._heading)

    def _lines(self, marks: Markings, weight: float) -> list[Artist]:
        lines = LineCollection(
            [np.array(line.points) for line in marks.lines],
            colors=LEGEND.lines,
            linewidths=[weight * (2 if line.heavy else 1) for line in marks.lines],
            linestyles=[(0, (5, 5)) if line.dashed else "solid" for line in marks.lines],
            zorder=2,
        )
        x, y = np.reshape(marks.spots, (-1, 2)).T
        spots = self.axes.scatter(x, y, 14 * weight**2, LEGEND.lines, linewidths=0, zorder=2)
        return [self.axes.add_collection(lines, autolim=False), spots]

    def _pieces(self, weight: float) -> None:
        axes, disc = self.axes, Path.circle(radius=self._radius)
        # Each number follows its own disc, so that a marker on top hides the one below whole.
        self._shapes = [
            (disc, _lettering(worn, self._radius)) for worn in self._cast.shirts.values()
        ]
        self._arrows = PolyCollection([], linewidths=0, zorder=4)
        self._markers = PathCollection(
            [], edgecolor="white", linewidths=[1.2 * weight, 0], zorder=5
        )
        self._doubt = Circle((0, 0), 0, color=LEGEND.accent, alpha=0.2, linewidth=0, zorder=3)
        self._ball = Circle((0, 0), 0.5 * self._radius, linewidth=1.6 * weight, zorder=7)
        self.moving += [
            axes.add_patch(self._doubt),
            axes.add_collection(self._arrows, autolim=False),
            axes.add_collection(self._markers, autolim=False),
            axes.add_patch(self._ball),
        ]

    def _arrow_shapes(self, start: Floats, velocity: Floats) -> np.ndarray:
        """Each begins at the marker's edge, so that a slow player's still shows."""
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

    def show(self, moment: Moment) -> None:
        if self._heat:
            self._heat.show(moment.values, moment.attacking_team)
        present = ~np.isnan(moment.positions[:, 0])
        at, tints = moment.positions[present], self._tints[present].tolist()
        velocity = np.nan_to_num(moment.velocities[present].astype(np.float32))
        self._arrows.set(verts=self._arrow_shapes(at, velocity), facecolor=tints)
        shapes = zip(compress(self._shapes, present), at, strict=True)
        self._markers.set(
            paths=[Path(part.vertices + xy, part.codes) for both, xy in shapes for part in both],
            facecolor=[colour for tint in tints for colour in (tint, "white")],
        )
        fill, edge = (LEGEND.accent, "white") if moment.reconstructed else ("white", LEGEND.ink)
        seen = not np.isnan(moment.ball[0])
        self._ball.set(visible=seen, center=moment.ball, facecolor=fill, edgecolor=edge)
        self._doubt.set(visible=seen and moment.reconstructed, center=moment.ball)
        self._doubt.set_radius(float(np.nan_to_num(moment.uncertainty)))
        team = moment.attacking_team
        self._heading.set_visible(team is not None)
        if team:
            words = f"{self._cast.name(team)} attack"
            text = f"{words}  ⟶" if moment.direction > 0 else f"⟵  {words}"
            self._heading.set(text=text, color=LEGEND.teams[team])
