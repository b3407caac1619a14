"""What to say when the map nearest a moment is not a map of that moment."""

from dataclasses import replace

from models.domain.match import MatchInfo
from models.domain.types import InputError
from services.rendering.map_json import Map

# Seconds by which a time may lie outside its period, as a video's clock is a little off.
PERIOD_MARGIN = 10.0
# Seconds after which the nearest map shows another phase of play.
SAME_PLAY = 3.0


def check_in_period(match: MatchInfo, period: int, time: float) -> None:
    """Refuse a moment that the match has not got, such as the match clock's in a second half."""
    for own in (own for own in match.periods if own.period == period):
        if not min(own.start, 0) - PERIOD_MARGIN <= time <= own.end + PERIOD_MARGIN:
            advice = "; give `period`, and seconds since that period began"
            raise InputError(
                f"time: {time:g} s is outside period {period}, which is tracked from "
                f"{own.start:g} to {own.end:g} s{advice if len(match.periods) > 1 else ''}"
            )


def with_distance(surface: Map, asked: float) -> Map:
    """Add a note to a map that is far from the time that was asked for."""
    late = float(surface.time or 0) - asked
    if abs(late) <= SAME_PLAY:
        return surface
    side = "later" if late > 0 else "earlier"
    return replace(surface, note=f"{abs(late):.0f} s {side} than asked for")
