"""Turns coded clips into events: what happened, who did it, and when on the video."""

import re
from functools import cache
from typing import Any

import numpy as np
import polars as pl

from models.domain.labelling import meanings, type_key
from models.domain.match import EVENT_SCHEMA, Club, Player
from models.domain.names import PlayerLookup
from models.domain.quality import quoted_list
from models.domain.types import MAX_PERIOD, Team
from services.readers.gps.clips import Clip, read_clips
from services.readers.gps.squads import TeamMarks
from services.readers.parsing.source import File, Source
from services.readers.parsing.table import key
from services.readers.tables.coordinates import Axes, check_plausible, usual_origin

_ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4}
_PLACES = ["start_x", "start_y", "end_x", "end_y"]


def _period(file: File, text: str) -> int:
    """Reads `2`, `Q2`, `2nd half` or `Second half`."""
    word = re.search(rf"\d{{1,9}}|{'|'.join(_ORDINALS)}", text.casefold())
    period = _ORDINALS.get(word[0]) or int(word[0]) if word else 0
    if not 1 <= period <= MAX_PERIOD or re.search(r"(?i)\b(et|ot)\s*\d|extra|over", text):
        raise file.error(f"{text[:40]!r} is not a period; number them from 1, through extra time")
    return period


class CodedEventReader:
    """Reads either habit: a code for each action with the player as a label, or the reverse."""

    def __init__(self, players: list[Player], clubs: dict[Team, Club], source: Source) -> None:
        self._source = source
        self._lookup = PlayerLookup(players)
        self._tracked = {player.team for player in players}
        opponents: Team = "home" if self._tracked == {"away"} else "away"
        self._marks = TeamMarks(source.options, clubs, opponents)
        self._types = meanings(source.sport.vocabulary, source.options.event_classes)
        lead = source.options.clip_lead
        self._leads = {type_key(k): v for k, v in lead.items()} if isinstance(lead, dict) else {}
        self._lead = 0 if isinstance(lead, dict) else lead
        self._player = cache(self._find)
        self._unknown_players: list[str] = []
        self._unknown_teams: dict[str, str] = {}

    def _find(self, text: str | None, team: Team | None, surely: bool) -> Player | None:
        if not text:
            return None
        marked, rest = self._marks.split(text)
        find = self._lookup.find if surely else self._lookup.find_whole
        return find(text, team) or find(rest, marked or team)

    def _events(self, file: File, clip: Clip) -> list[dict[str, Any]]:
        said = {field: text for field, text in reversed(clip.labels) if field}
        loose = [text for field, text in clip.labels if field is None]
        team, code = self._marks.split(clip.code)
        if type_key(clip.code) in self._types:  # "Ball away" names no team.
            team = None
            code = clip.code
        if "team" in said:
            team = self._marks.team(said["team"]) or team or self._marks.other
            if team is None:
                self._unknown_teams[key(said["team"])] = said["team"]
        known = type_key(code) in self._types
        coded = None if known else self._player(clip.code, team, surely=True)
        player = self._player(said.get("player"), team, surely=True) or coded
        if "player" not in said:
            named = (self._player(text, team, surely=False) for text in loose)
            player = player or next(filter(None, named), None)
        if player is None and "player" in said and (team is None or team in self._tracked):
            self._unknown_players.append(said["player"])
        team = player.team if player else team

        types = [code or clip.code]
        if not known:
            actions = [text for field, text in clip.labels if field == "action"]
            classed = [text for text in loose if type_key(text) in self._types]
            types = (actions or classed or types) if coded or not code else (actions or types)
        receiver = self._player(said.get("receiver"), team, surely=True)
        shared = {
            "team": team,
            "subtype": said["subtype"].lower() if "subtype" in said else None,
            "period": _period(file, said["period"]) if "period" in said else None,
            "from": player.id if player else said.get("player"),
            "to": receiver.id if receiver else said.get("receiver"),
        } | dict(zip(_PLACES, clip.points, strict=True))
        events = []
        for kind in types:
            start = clip.start + self._leads.get(type_key(kind), self._lead)
            # With a receiver, an end would be taken for the catch; a clip's end is not that.
            end = clip.end if clip.end >= start and not shared["to"] else None
            events.append(shared | {"type": kind.lower(), "start_time": start, "end_time": end})
        return events

    def read(self, file: File) -> pl.DataFrame:
        """Reads events on the video's clock, with a period only where the file gives one."""
        source = self._source
        rows = [row for clip in read_clips(file, source) for row in self._events(file, clip)]
        events = pl.DataFrame(rows, schema=EVENT_SCHEMA)
        points = events.select(_PLACES).to_numpy(order="c", writable=True).astype(np.float32)
        axes = Axes.given(source, "m", usual_origin(source))
        axes.convert(points.reshape(-1, 2))
        check_plausible(points[:, :2], file.name, source.pitch, players=False)
        events = events.with_columns(map(pl.Series, _PLACES, points.T)).fill_nan(None)
        self._report(file)
        distinct = events.unique(keep="first", maintain_order=True)
        source.quality.note(
            "event_repeats", "dropped", len(events) - len(distinct), "repeated events"
        )
        return distinct.sort("start_time", maintain_order=True).with_columns(
            pl.col("period").forward_fill().backward_fill()
        )

    def _report(self, file: File) -> None:
        if len(self._unknown_teams) > 1:
            names = quoted_list(list(self._unknown_teams.values()))
            raise file.error(f"names the teams {names}; options.teams says which is home")
        names = quoted_list(list({key(name): name for name in self._unknown_players}.values()))
        detail = f"names that fit no one tracked player: {names}; options.player_names sets them"
        self._source.quality.note("event_players", "missing", len(self._unknown_players), detail)
        self._unknown_players.clear()
