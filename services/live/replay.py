"""Writes a match as the messages that its sender would have sent."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from models.domain.match import EVENT_SCHEMA, ORIGINAL_COLUMNS, Match
from models.domain.types import NOBODY, TEAMS, InputError

Item = dict[str, Any]


def stream_fields(match: Match) -> Item:
    """Give the fields of `POST /v1/live` that the frames cannot carry."""
    info = match.info
    if info.snapshots:
        raise InputError("this match has lone frames, and a stream needs tracking")
    names = {team: club.name for team, club in info.teams.items() if club.name}
    options = {"pitch": info.pitch.model_dump(), "team_names": names}
    options["event_classes"] = info.event_classes
    date = info.date and info.date.isoformat()
    return {"sport": info.sport, "simulated": info.simulated, "date": date, "options": options}


def frames(match: Match) -> Iterator[Item]:
    """Yield what was tracked and what the provider said of it, with nothing that was inferred."""
    tracked, players = match.frames.seen_only(), match.info.players
    # A provider's line-ups go with the first frame that has each player.
    listed = {
        player.id: {"name": player.name, "keeper": player.keeper}
        for player in players
        if player.name or player.shirt is not None
    }
    for row in range(len(tracked)):
        places = tracked.positions[row].astype(np.float64).round(4).tolist()
        x, y = tracked.tracked_ball[row].astype(np.float64).round(4).tolist()
        frame: Item = {
            "period": int(tracked.period[row]),
            "time": float(tracked.time[row]),
            "ball": None if math.isnan(x) else {"x": x, "y": y},
            "players": [
                {"id": player.id, "team": player.team, "x": x, "y": y} | listed.pop(player.id, {})
                for player, (x, y) in zip(players, places, strict=True)
                if not math.isnan(x)
            ],
        }
        if (team := tracked.sent_possession[row]) != NOBODY:
            frame["possession"] = TEAMS[team]
        if (holder := tracked.sent_holder[row]) != NOBODY and not math.isnan(places[holder][0]):
            frame["holder"] = players[holder].id
        if (state := tracked.sent_in_play[row]) != NOBODY:
            frame["in_play"] = bool(state)
        yield frame


def events(match: Match) -> list[Item]:
    """Give the events at the times that were sent, before any was moved to its touch."""
    table = match.events.with_columns(**ORIGINAL_COLUMNS).select(EVENT_SCHEMA.names())
    table = table.drop("start_frame", "end_frame").sort("period", "start_time", maintain_order=True)
    return table.with_columns(pl.col(pl.Float32).cast(pl.Float64).round(4)).to_dicts()


def items(match: Match) -> Iterator[tuple[int, float, Item]]:
    """Yield each frame and event with its period and time. An event follows its frame."""
    waiting = events(match)[::-1]
    moment = 1, 0.0
    for frame in frames(match):
        moment = frame["period"], frame["time"]
        yield *moment, frame
        while waiting and (waiting[-1]["period"], waiting[-1]["start_time"]) <= moment:
            yield *moment, {"event": waiting.pop()}
    for event in reversed(waiting):
        yield *moment, {"event": event}
