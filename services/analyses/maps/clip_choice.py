"""A request's choices for a clip, checked against the match."""

import math
from collections.abc import Callable, Mapping
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from models.domain.match import Frames, MatchInfo
from models.domain.types import MAX_PERIOD, InputError, Label, Schema
from models.domain.window import Window
from models.space.map_models import ModelName
from services.rendering.drawn_forecast import DrawnForecast
from services.rendering.formats import MIN_WIDTH, ClipFormat
from services.rendering.map_window import MapWindow

MAX_FRAMES_AT_960 = 400  # The encoders hold every frame in memory.
SLACK = 1.0  # So many seconds are read beyond each end, for the nearest frame and map.


class ClipChoice(Schema):
    period: int = Field(default=1, ge=1, le=MAX_PERIOD)
    start: float = Field(ge=-1e9, le=1e9)
    end: float = Field(ge=-1e9, le=1e9)
    model: ModelName | None = Field(default=None, description="of the maps under the players")
    title: Label | None = Field(default=None, description="the match's name, if left out")
    format: ClipFormat = "gif"
    rate: Literal[5, 10, 20, 25] = Field(default=10, description="frames a second")
    width: int = Field(default=960, ge=MIN_WIDTH, le=1920, description="pixels")

    @model_validator(mode="after")
    def _is_a_window(self) -> Self:
        if self.end <= self.start:
            raise ValueError("end: must be after start")
        return self

    @property
    def count(self) -> int:
        return math.floor((self.end - self.start) * self.rate + 1e-6) + 1

    @property
    def window(self) -> Window:
        return Window(self.period, self.start - SLACK, self.end + SLACK)

    def within(self, match: MatchInfo, name: str | None) -> Self:
        """Trim the clip to its period, and fill in its title."""
        period = next((p for p in match.periods if p.period == self.period), None)
        if period is None:
            raise InputError(f"period: the match has no period {self.period}")
        start, end = max(self.start, period.start), min(self.end, period.end)
        if end <= start:
            raise InputError(
                f"start, end: the period runs from {period.start:g} to {period.end:g} s"
            )
        clip = self.model_copy(update={"start": start, "end": end, "title": self.title or name})
        if clip.count > (most := int(MAX_FRAMES_AT_960 * (960 / self.width) ** 2) + 1):
            raise InputError(
                f"start, end: {clip.count:,} frames are too many; the limit at this width is "
                f"{most:,}. Lower `rate` or `width`, or shorten the window"
            )
        return clip

    def draw(
        self,
        match: MatchInfo,
        frames: Frames,
        maps: MapWindow | None,
        report: Callable[[float], None],
        forecasts: Mapping[float, DrawnForecast] = {},
    ) -> bytes:
        """The frames and the maps are those of `window`."""
        from services.rendering.clips import clip

        if not len(frames):
            raise InputError("start, end: there is no frame in this window")
        times = self.start + np.arange(self.count) / self.rate
        encoding = self.format, self.width, 1000 // self.rate
        return clip(
            match, self.title, frames, maps, self.model, times, *encoding, report, forecasts
        )
