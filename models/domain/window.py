"""A stretch of a match's time."""

from dataclasses import dataclass

import polars as pl

from models.domain.types import Flags, InputError, Ints, Times

FOREVER = 1e30


@dataclass(frozen=True)
class Window:
    """The frames that a caller asks for. Both ends are included."""

    period: int | None = None
    start: float = -FOREVER
    end: float = FOREVER

    @classmethod
    def of(cls, period: int | None, start: float | None, end: float | None) -> "Window":
        """None leaves that side open."""
        window = cls(period, -FOREVER if start is None else start, FOREVER if end is None else end)
        if window.end < window.start:
            raise InputError("end: is before start")
        return window

    def holds(self, period: Ints, time: Times) -> Flags:
        inside = (time >= self.start) & (time <= self.end)
        return inside if self.period is None else inside & (period == self.period)

    def starting(self, events: pl.DataFrame) -> pl.DataFrame:
        """Give the events that start in the window."""
        if self == EVERYTHING:
            return events
        return events.filter(
            self.holds(events["period"].to_numpy(), events["start_time"].to_numpy())
        )


EVERYTHING = Window()
