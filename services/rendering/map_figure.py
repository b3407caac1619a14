"""The figure of a map or a clip. What stays the same from frame to frame is drawn once."""

from dataclasses import dataclass
from functools import lru_cache

from matplotlib.figure import Figure
from PIL import Image

from models.domain.pitch import Pitch
from models.domain.types import TEAMS
from models.sports import SportName
from services.rendering.drawn_forecast import DrawnForecast
from services.rendering.formats import Picture
from services.rendering.legend import LEGEND, Roster, printable
from services.rendering.markings import Markings, markings
from services.rendering.page import EDGE, MUTED, PAGE, Canvas, LegendEntry, drawing, png, ticks
from services.rendering.pitch_axes import ARROW_SECONDS, DrawnFrame, PitchAxes, axes_height

HEAD, FOOT = 0.95, 0.85
WIDE = PAGE - 2 * EDGE
ESTIMATED_KEY = "◎", LEGEND.ink, "Hollow: not seen, but estimated, with the error to expect"


def foot_of(marks: Markings, width: float) -> float:
    """Give the height at which the key and the colour bar begin."""
    return HEAD + axes_height(marks, width) + 0.2


def team_keys(roster: Roster) -> list[LegendEntry]:
    return [("●", LEGEND.teams[team], roster.name(team)) for team in TEAMS]


@dataclass(frozen=True)
class FigureLayout:
    """A layout holds all that stays the same from frame to frame."""

    sport: SportName
    pitch: Pitch
    roster: Roster
    title: str
    model: str | None
    reconstructed: bool  # the ball
    picture: Picture
    estimates: bool = False  # whether any player is estimated
    forecast: str | None = None  # what the key says of it


class MapFigure:
    """Hold `drawing` while making or using one."""

    def __init__(self, layout: FigureLayout) -> None:
        marks = markings(layout.sport, layout.pitch)
        self._roster = layout.roster
        self._radius = marks.player_radius
        self._scale = scale = LEGEND.models[layout.model] if layout.model else None
        foot = foot_of(marks, WIDE)
        self.canvas = canvas = Canvas(foot + FOOT, layout.picture)
        self._subtitle = canvas.heading(layout.title, "")
        self._clock = canvas.text(0, 0, "", color=MUTED)
        self._pitch_axes = PitchAxes(canvas, marks, self._roster, (EDGE, HEAD, WIDE), scale)
        rebuilt = "●", LEGEND.accent, "Reconstructed ball"
        ball = rebuilt if layout.reconstructed else ("○", LEGEND.ink, "Ball")
        arrow = "→", LEGEND.ink, f"{ARROW_SECONDS:g} s ahead"
        canvas.key(foot + 0.42, [*team_keys(self._roster), ball, arrow])
        ahead = [("━", LEGEND.accent, layout.forecast)] if layout.forecast else []
        canvas.key(foot + 0.68, [*ahead, *[ESTIMATED_KEY] * layout.estimates])
        self._ticks = canvas.colour_bar(foot + 0.1, scale, [""] * 3) if scale else []
        self._captions = [self._subtitle, self._pitch_axes.heading, *self._ticks]
        self._still = self._captioned = None
        self._shown_captions: object = None

    def show(self, moment: DrawnFrame, ceiling: float, subtitle: str, clock: str = "") -> None:
        """`clock` follows the subtitle, and may change without the cost of drawing that again."""
        self._pitch_axes.show(moment, ceiling)
        self._subtitle.set_text(printable(subtitle, 125))
        self._clock.set_text(clock)
        if self._scale:
            for tick, label in zip(
                self._ticks, ticks(self._scale, ceiling, self._roster), strict=True
            ):
                tick.set_text(label)

    def pixels(self, forecast: DrawnForecast | None = None) -> Image.Image:
        agg, figure = self.canvas.agg, self.canvas.figure
        moving = [*self._pitch_axes.moving, self._clock]
        if self._still is None:
            for artist in (*self._captions, *moving):
                artist.set_animated(True)
            agg.draw()
            self._still = agg.copy_from_bbox(figure.bbox)
        if (
            captions := [(text.get_text(), text.get_color()) for text in self._captions]
        ) == self._shown_captions:
            agg.restore_region(self._captioned)
        else:
            agg.restore_region(self._still)
            for text in self._captions:
                figure.draw_artist(text)
            self._shown_captions, self._captioned = captions, agg.copy_from_bbox(figure.bbox)
            end = self.canvas.right_of(self._subtitle) + 0.05
            self._clock.set_position((end / PAGE, self._subtitle.get_position()[1]))
        added = []
        if forecast:
            axes = self._pitch_axes.axes
            lasting = set(axes.get_children())
            forecast.draw(axes, self._radius)
            added = [artist for artist in axes.get_children() if artist not in lasting]
            moving = sorted([*moving, *added], key=lambda artist: artist.get_zorder())
        for artist in moving:
            figure.draw_artist(artist)
        for artist in added:
            artist.remove()
        return self.canvas.pixels()


_kept = lru_cache(maxsize=4)(MapFigure)
_WIDEST_KEPT = 1800  # pixels, at which a figure holds 30 MB


def picture_of(layout: FigureLayout, moment: DrawnFrame, ceiling: float, subtitle: str) -> bytes:
    with drawing():
        figure = (_kept if layout.picture.width <= _WIDEST_KEPT else MapFigure)(layout)
        figure.show(moment, ceiling, subtitle)
        if layout.picture.form == "svg":
            return figure.canvas.encode()
        image = figure.pixels()
    return png(image)


def figure_of(layout: FigureLayout, moment: DrawnFrame, ceiling: float, subtitle: str) -> Figure:
    """Draw a new figure, which the caller may keep and change."""
    with drawing():
        drawn = MapFigure(layout)
        drawn.show(moment, ceiling, subtitle)
    return drawn.canvas.figure
