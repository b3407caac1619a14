"""The page of a map or a clip. What stands still is drawn once, for moment after moment."""

from dataclasses import dataclass
from functools import lru_cache

from PIL import Image

from models.domain.pitch import Pitch
from models.domain.types import TEAMS
from models.sports import SportName
from services.rendering.formats import Picture
from services.rendering.legend import LEGEND, Roster, printable
from services.rendering.markings import Markings, markings
from services.rendering.page import EDGE, MUTED, PAGE, Canvas, LegendEntry, drawing, png, ticks
from services.rendering.pitch_axes import ARROW_SECONDS, DrawnFrame, PitchAxes, axes_height

HEAD, FOOT = 0.95, 0.85
WIDE = PAGE - 2 * EDGE


def foot_of(marks: Markings, width: float) -> float:
    """Where the key and the colour bar begin."""
    return HEAD + axes_height(marks, width) + 0.2


def team_keys(cast: Roster) -> list[LegendEntry]:
    return [("●", LEGEND.teams[team], cast.name(team)) for team in TEAMS]


@dataclass(frozen=True)
class FigureLayout:
    """All that stands still."""

    sport: SportName
    pitch: Pitch
    cast: Roster
    title: str
    model: str | None
    reconstructed: bool  # the ball
    picture: Picture


class MapFigure:
    """Hold `drawing` while making or using one."""

    def __init__(self, setting: FigureLayout) -> None:
        marks, self._cast = markings(setting.sport, setting.pitch), setting.cast
        self._scale = scale = LEGEND.models[setting.model] if setting.model else None
        foot = foot_of(marks, WIDE)
        self.sheet = sheet = Canvas(foot + FOOT, setting.picture)
        self._subtitle = sheet.heading(setting.title, "")
        self._clock = sheet.text(0, 0, "", color=MUTED)
        self._board = PitchAxes(sheet, marks, self._cast, (EDGE, HEAD, WIDE), scale)
        rebuilt = "●", LEGEND.accent, "Reconstructed ball"
        ball = rebuilt if setting.reconstructed else ("○", LEGEND.ink, "Ball")
        arrow = "→", LEGEND.ink, f"{ARROW_SECONDS:g} s ahead"
        sheet.key(foot + 0.42, [*team_keys(self._cast), ball, arrow])
        self._ticks = sheet.colour_bar(foot + 0.1, scale, [""] * 3) if scale else []
        self._captions = [self._subtitle, self._board.heading, *self._ticks]
        self._still = self._captioned = None
        self._said: object = None

    def show(self, moment: DrawnFrame, ceiling: float, subtitle: str, clock: str = "") -> None:
        """`clock` follows the subtitle, and may change without the cost of drawing that again."""
        self._board.show(moment, ceiling)
        self._subtitle.set_text(printable(subtitle, 125))
        self._clock.set_text(clock)
        if self._scale:
            for tick, label in zip(
                self._ticks, ticks(self._scale, ceiling, self._cast), strict=True
            ):
                tick.set_text(label)

    def pixels(self) -> Image.Image:
        canvas, figure = self.sheet.canvas, self.sheet.figure
        moving = [*self._board.moving, self._clock]
        if self._still is None:
            for artist in (*self._captions, *moving):
                artist.set_animated(True)
            canvas.draw()
            self._still = canvas.copy_from_bbox(figure.bbox)
        if (said := [(text.get_text(), text.get_color()) for text in self._captions]) == self._said:
            canvas.restore_region(self._captioned)
        else:
            canvas.restore_region(self._still)
            for text in self._captions:
                figure.draw_artist(text)
            self._said, self._captioned = said, canvas.copy_from_bbox(figure.bbox)
            end = self.sheet.right_of(self._subtitle) + 0.05
            self._clock.set_position((end / PAGE, self._subtitle.get_position()[1]))
        for artist in moving:
            figure.draw_artist(artist)
        return self.sheet.pixels()


_kept = lru_cache(maxsize=4)(MapFigure)
_WIDEST_KEPT = 1800  # pixels, at which a stage holds 30 MB


def picture_of(setting: FigureLayout, moment: DrawnFrame, ceiling: float, subtitle: str) -> bytes:
    with drawing:
        stage = (_kept if setting.picture.width <= _WIDEST_KEPT else MapFigure)(setting)
        stage.show(moment, ceiling, subtitle)
        if setting.picture.form == "svg":
            return stage.sheet.encode()
        image = stage.pixels()
    return png(image)
