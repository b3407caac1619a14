"""A part of the pitch, turned so that the attack goes from left to right."""

import base64
import io
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageColor

from models.domain.match import Frames, MatchInfo
from models.domain.names import label
from models.domain.types import Floats, Team
from services.rendering.legend import LEGEND, Roster
from services.rendering.markings import markings
from services.rendering.report import svg

SHAPE = 1.55  # A view is this many times as wide as it is high.
CLOSEST = 0.48  # A view spans at least this share of the pitch's length.
MARKER = 8.5  # This is a player's radius, in the drawing's units.
MOVEMENT = 0.6  # s of a player's velocity that the tail behind them shows
_LINES = "#9aa4ad"


class PitchDrawing:
    """Points are given as tracked. The view takes in `focus`, or else the whole pitch."""

    def __init__(
        self, match: MatchInfo, direction: int, width: float, focus: ArrayLike | None = None
    ) -> None:
        self._match = match
        self._direction = direction
        self._marks = markings(match.sport, match.pitch)
        half = np.array([match.pitch.length, match.pitch.width]) / 2 + self._marks.margin
        centre, size = np.zeros(2), 2 * half
        points = np.reshape([] if focus is None else focus, (-1, 2)).astype(float) * direction
        if len(points := points[np.isfinite(points).all(1)].clip(-1.2 * half, 1.2 * half)):
            half = np.maximum(half, np.abs(points).max(0) + self._marks.margin[1])
            needed = np.ptp(points, axis=0) + 0.09 * match.pitch.length
            across = max(needed[0], needed[1] * SHAPE, CLOSEST * match.pitch.length)
            size = np.array([across, across / SHAPE])
            slack = np.maximum(half - size / 2, 0)
            centre = np.clip((points.min(0) + points.max(0)) / 2, -slack, slack)
        self._scale = width / size[0]
        self._corner = centre + size * (-0.5, 0.5)
        self._size = size * self._scale
        self._ground = [svg.rectangle(0, 0, *self._size)]
        self.shapes: list[str] = []
        self.has_estimates = False

    def at(self, points: ArrayLike) -> NDArray[np.float64]:
        turned = np.asarray(points, float) * self._direction
        return np.asarray((turned - self._corner) * (self._scale, -self._scale))

    def shade(self, values: Floats) -> None:
        """Colour the pitch by a map of values from 0 to 1, whose first row is the lowest y."""
        ramp = np.array([ImageColor.getrgb(one) for one in LEGEND.models["threat"].ramp])
        stops = np.linspace(0, 255, len(ramp))
        palette = np.stack([np.interp(np.arange(256), stops, part) for part in ramp.T], 1)
        upright = values[::-1] if self._direction > 0 else values[:, ::-1]
        levels = Image.fromarray((upright.clip(0, 1) * 255).astype(np.uint8))
        image = levels.resize((levels.width * 4, levels.height * 4), Image.Resampling.BICUBIC)
        image.putpalette(palette.round().astype(np.uint8).tobytes())
        image.save(file := io.BytesIO(), "png")
        pitch = self._match.pitch
        x, y = self.at(np.array([-pitch.length, pitch.width]) / 2 * self._direction)
        self._ground.append(
            svg.element(
                "image",
                x=x,
                y=y,
                width=pitch.length * self._scale,
                height=pitch.width * self._scale,
                preserveAspectRatio="none",
                href=f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}",
            )
        )

    def arrow(
        self, points: ArrayLike, colour: str, dashed: bool = False, width: float = 2.4
    ) -> None:
        path = self.at(np.array(points, float))
        if len(path := path[np.isfinite(path).all(1)]) > 1:
            self.shapes.append(svg.arrow(path, colour, width, dashed))

    def arrow_to_player(self, start: ArrayLike, end: ArrayLike, colour: str) -> None:
        """Draw a dashed arrow that stops short of the marker at its end."""
        way = np.subtract(end, start, dtype=float)
        if (length := np.hypot(*way) * self._scale) > 3 * MARKER:
            self.arrow(np.array([start, end - way * (MARKER + 4) / length]), colour, dashed=True)

    def trail(self, points: Floats) -> None:
        if len(path := self.at(points[np.isfinite(points).all(1)])) > 1:
            self.shapes.append(svg.line(path, LEGEND.ink, 1.6, stroke_dasharray="1.6 2.6"))

    def players(
        self, frame: Frames, rings: Mapping[str | None, str], colours: Mapping[Team, str]
    ) -> None:
        """Draw one frame's players and ball. `rings` has a colour for each player to pick out."""
        shirts = Roster.of(self._match).shirts
        places = self.at(frame.positions[0])
        tails = self.at(frame.positions[0] - MOVEMENT * frame.velocities[0].astype(float))
        in_view = ((places > -MARKER) & (places < self._size + MARKER)).all(1)
        players, estimated = self._match.players, frame.estimated[0]
        self.has_estimates = bool((estimated & in_view).any())
        for at in sorted(np.flatnonzero(in_view), key=lambda at: players[at].id in rings):
            player, (x, y) = players[at], places[at]
            colour = colours[player.team]
            fill, ink = ("white", colour) if estimated[at] else (colour, "white")
            number = shirts[player.id] * (not player.anonymous or label(player).isdigit())
            if np.isfinite(tails[at]).all():
                self.shapes.append(svg.line([tails[at], places[at]], colour, 2.5, opacity=0.35))
            if ring := rings.get(player.id):
                self.shapes.append(
                    svg.circle(x, y, MARKER + 3, "white", stroke=ring, stroke_width=2)
                )
            self.shapes.append(svg.circle(x, y, MARKER, fill, stroke=ink, stroke_width=0.8))
            self.shapes.append(svg.label(x, y, number, 9.5, fill=ink, font_weight="bold"))
        if np.isfinite(ball := self.at(frame.ball[0])).all():
            # A ball that lies on a marker moves to its edge, so that the number can be read.
            gaps = np.nan_to_num(np.hypot(*(places - ball).T), nan=np.inf)
            if gaps.min(initial=np.inf) < MARKER:
                ball = places[gaps.argmin()] + (MARKER + 1, 0.5 * MARKER)
            x, y = ball
            self.shapes.append(svg.circle(x, y, 3.6, "white", stroke=LEGEND.ink, stroke_width=1.8))

    def svg(self, about: str) -> str:
        width, height = self._size
        lines = [
            svg.line(
                self.at(line.points),
                _LINES,
                2.2 if line.heavy else 1,
                stroke_dasharray="4 4" if line.dashed else "none",
            )
            for line in self._marks.lines
        ]
        spots = [svg.circle(x, y, 1.3, _LINES) for x, y in map(self.at, self._marks.spots)]
        return svg.drawing(width, height, about, [*self._ground, *lines, *spots, *self.shapes])
