"""A stretch of a match's time."""

from dataclasses import dataclass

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


EVERYTHING = Window()
