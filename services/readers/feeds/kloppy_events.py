"""Turns kloppy's event datasets into the common event table, with the feed's own line-ups."""

import re
from datetime import date, datetime
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from models.domain.actions import BodyPart
from models.domain.lineups import named_the_other_way
from models.domain.match import EVENT_SCHEMA
from models.domain.pitch import Pitch
from models.domain.sport import Sport
from models.domain.types import Flags, Times
from services.readers.feeds.feed import (
    OWN_GOAL,
    PLACES,
    Feed,
    home_attacks_left,
    own_goals_at_own_end,
    turned,
)
from services.readers.parsing.source import Source
from services.readers.providers.kloppy_datasets import to_metres
from services.readers.providers.sportec import SECTIONS
from services.readers.tables.clock import nominal_starts
from services.readers.tables.metadata import day, distinct_ids, from_kloppy

if TYPE_CHECKING:
    from kloppy.domain import EventDataset

CLOCKS_APART = 30.0  # s between an event's wall clock and its match clock before the first is wrong
LONGEST_EVENT = 60.0  # s
SHOOT_OUT = 5  # a period
_WYSCOUT_OWN_GOAL = 102
_DATAFACTORY_OWN_GOAL = 10
_IN_SUBTYPE = ("SetPieceQualifier", "GoalkeeperQualifier", "DuelQualifier", "CardQualifier")
# The first is StatsBomb's name for a shot that the keeper does not touch. Datafactory uses plurals.
_RENAMED = {"Goal Keeper": "shot faced", "clearances": "clearance", "offsides": "offside"}
_BODY_PARTS: dict[str, BodyPart] = {
    **dict.fromkeys(("RIGHT_FOOT", "LEFT_FOOT", "DROP_KICK"), "foot"),
    **dict.fromkeys(("BOTH_HANDS", "LEFT_HAND", "RIGHT_HAND", "KEEPER_ARM"), "hand"),
    **dict.fromkeys(("HEAD", "HEAD_OTHER"), "head"),
    **dict.fromkeys(("OTHER", "CHEST"), "other"),
}


def _words(name: str) -> str:
    """`TacklingGame` and `TACKLING_GAME` are both `tackling game`."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def _raw(event: Any) -> dict[str, Any]:
    return event.raw_event if isinstance(event.raw_event, dict) else {}


def _is_unmarked_own_goal(event: Any) -> bool:
    """kloppy takes these for a goal of the player's own team, a touch, or a ball out of play."""
    raw = _raw(event)
    if "eventSec" in raw:  # Wyscout v2 tags the action, from which kloppy may derive two events.
        tagged = any(tag["id"] == _WYSCOUT_OWN_GOAL for tag in raw["tags"])
        return tagged and str(event.event_id) == str(raw["id"])
    if "subtypes" in raw:  # Metrica logs a ball out of play, with the subtype GOAL.
        subtypes = raw["subtypes"] if isinstance(raw["subtypes"], list) else [raw["subtypes"]]
        scored = any(own and own.get("name") in ("GOAL", "OWN GOAL") for own in subtypes)
        is_sent = event.event_name != "ball_out"  # kloppy adds that one after it.
        return scored and is_sent and raw["type"].get("name") == "BALL OUT"
    return (
        "plyrId" in raw and raw.get("type") == _DATAFACTORY_OWN_GOAL and event.event_name == "shot"
    )


def _kind(event: Any) -> tuple[str, str | None]:
    if _is_unmarked_own_goal(event):
        return "shot", OWN_GOAL
    qualifiers = event.qualifiers or []
    crossed = any(getattr(q.value, "name", None) == "CROSS" for q in qualifiers)
    parts = [q.value.name for q in qualifiers if type(q).__name__ in _IN_SUBTYPE and q.value]
    parts += [event.result.name] if event.result else []
    if not parts and getattr(event, "card_type", None):
        parts = [event.card_type.name]
    name = str(event.event_name)
    kind = "cross" if crossed and name == "pass" else _RENAMED.get(name, _words(name))
    return kind or "event", "-".join(map(_words, parts)) or None


def _body_part(event: Any) -> BodyPart | None:
    named = (q.value for q in event.qualifiers or [] if type(q).__name__ == "BodyPartQualifier")
    part = next((_BODY_PARTS.get(part.name) for part in named if part), None)
    # kloppy gives a header in Wyscout v3 only as a kind of pass.
    kinds = {getattr(q.value, "name", None) for q in event.qualifiers or []}
    return part or ("head" if "HEAD_PASS" in kinds else None)


def _moment(event: Any, periods: list[Any], sport: Sport) -> tuple[int, float]:
    """An event's period, and its seconds since that began."""
    raw = event.raw_event
    own = event.period
    seconds = event.timestamp.total_seconds()
    if hasattr(raw, "time_min"):  # Opta stamps an event that was edited later with that later day.
        clock = 60 * raw.time_min + raw.time_sec - nominal_starts(sport, own.id)[0]
        return own.id, clock if abs(seconds - clock) > CLOCKS_APART and clock >= 0 else seconds
    if isinstance(raw, dict) and "subtypes" in raw:  # Metrica uses its tracking file's clock.
        at = own.start_timestamp + event.timestamp
        for period in periods:
            if period.start_timestamp <= at <= period.end_timestamp:
                return period.id, (at - period.start_timestamp).total_seconds()
    if seconds < 0 and isinstance(own.start_timestamp, datetime):  # Sportec lists it late.
        at = own.start_timestamp + event.timestamp
        for period in reversed(periods):
            if period.start_timestamp <= at <= (period.end_timestamp or at):
                return period.id, (at - period.start_timestamp).total_seconds()
    return own.id, seconds


def _first(event: Any, *names: str) -> Any:
    return next((value for n in names if (value := getattr(event, n, None)) is not None), None)


def _row(event: Any, period: int, start: float) -> tuple[Any, ...]:
    end = _first(event, "receive_timestamp", "end_timestamp")
    lasts = (end - event.timestamp).total_seconds() if end is not None else 0
    target = _first(event, "receiver_coordinates", "end_coordinates", "result_coordinates")
    receiver = _first(event, "receiver_player", "replacement_player")
    return (
        event.team.ground.value if event.team else None,
        *_kind(event),
        period,
        None,
        round(start, 6),
        None,
        round(start + lasts, 6) if 0 < lasts <= LONGEST_EVENT else None,
        *(str(player.player_id) if player else None for player in (event.player, receiver)),
        *(getattr(point, axis, None) for point in (event.coordinates, target) for axis in "xy"),
    )


def _placeholders(points: Times, events: pl.DataFrame, box: Any) -> Flags:
    """Opta and Wyscout put an unknown place on a corner flag."""
    low, high = (box.x_dim.min, box.y_dim.min), (box.x_dim.max, box.y_dim.max)
    flagged = ((points == low).all(2) | (points == high).all(2)) & box.standardized
    flagged[:, 0] &= ~events["subtype"].str.contains("corner").fill_null(False).to_numpy()
    return np.asarray(flagged)


def _kick_offs(events: list[Any]) -> dict[int, dict[str, Any]]:
    """Give Sportec's own record of each period's kick-off, by kloppy's number for the period."""
    return {
        event.period.id: raw
        for event in reversed(events)
        if "GameSection" in (raw := _raw(event)) and "TeamLeft" in raw
    }


def _in_metres(events: pl.DataFrame, meta: Any, pitch: Pitch) -> pl.DataFrame:
    points = events[PLACES].to_numpy().astype(np.float64).reshape(-1, 2, 2)
    points[_placeholders(points, events, meta.coordinate_system.pitch_dimensions)] = np.nan
    points = to_metres(points, meta.coordinate_system, pitch)
    shots = (events["type"] == "shot").to_numpy()  # kloppy ends Impect's shots far off the pitch.
    points[shots, 1, 0] = points[shots, 1, 0].clip(-pitch.length / 2, pitch.length / 2)
    columns = pl.DataFrame(points.reshape(-1, 4).round(2), PLACES, orient="row").fill_nan(None)
    return events.with_columns(*columns.cast(pl.Float32))


def _backwards(orientation: str, swapped: bool, on_right: dict[int, bool]) -> pl.Expr:
    """Flag the events given with the home team attacking −x. `on_right` is by period."""
    if orientation == "ACTION_EXECUTING_TEAM":
        return pl.col("team") == "away"
    # The flag is the first half's, if there is one, and teams toss again before extra time.
    flagged = (pl.col("period") % 2 == (orientation == "AWAY_HOME")) != swapped
    stated = pl.col("period").replace_strict(on_right, default=flagged, return_dtype=pl.Boolean)
    return home_attacks_left(stated)


def feed(dataset: "EventDataset", home_id: str | None, pitch: Pitch, source: Source) -> Feed:
    """`home_id` corrects kloppy's home team, and `options.team_names` corrects both."""
    meta = dataset.metadata
    clubs = sorted(meta.teams, key=lambda team: team.ground.value != "home")
    swapped = str(clubs[1].team_id) == home_id
    names = [club.name for club in clubs][:: -1 if swapped else 1]
    if swapped := swapped != named_the_other_way(names, source.options.team_names):
        clubs[0].ground, clubs[1].ground = clubs[1].ground, clubs[0].ground
        clubs.reverse()
    metadata = from_kloppy(clubs)
    metadata.players = distinct_ids(metadata.players)
    metadata.date = None if day(meta.date) == date.min else day(meta.date)

    timed = [event for event in dataset.events if event.period and event.timestamp is not None]
    source.quality.note(
        "event_times", "dropped", len(dataset.events) - len(timed), "events outside every period"
    )
    moments = [(event, *_moment(event, meta.periods, source.sport)) for event in timed]
    moved = sum(abs(event.timestamp.total_seconds() - start) > 1 for event, _, start in moments)
    detail = "events whose time stamp is far from the match clock, which was used instead"
    source.quality.note("event_wall_clock", "repaired", moved, detail)
    events = pl.DataFrame([_row(*moment) for moment in moments], EVENT_SCHEMA, orient="row")
    parts = pl.Series([_body_part(event) for event in timed], dtype=pl.String)
    events = events.with_columns(body_part=parts)
    unnamed = len(events.filter(pl.col("from").is_null(), pl.col("type").is_in(["pass", "shot"])))
    detail = "passes and shots by nobody in the lineups, which may be another match's"
    source.quality.note("event_actors", "missing", unnamed, detail)
    ids = {str(player.provider_id): player.id for player in metadata.players}
    events = events.with_columns(pl.col("from", "to").replace(ids))
    kick_offs = _kick_offs(timed)
    sides = [str(club.team_id) for club in clubs]
    on_right = {
        n: k["TeamLeft"] == sides[1] for n, k in kick_offs.items() if k["TeamLeft"] in sides
    }
    events = _in_metres(events, meta, pitch)
    events = turned(events, _backwards(meta.orientation.name, swapped, on_right))
    # kloppy counts Sportec's periods from 1, whichever the file has.
    numbers = {n: SECTIONS.get(k["GameSection"], (SHOOT_OUT,))[0] for n, k in kick_offs.items()}
    events = own_goals_at_own_end(events).with_columns(pl.col("period").replace(numbers))
    return Feed(events.sort("period", "start_time", maintain_order=True), metadata)
