"""The football Common Data Format (Anzer et al. 2025), versions 0.2 and 0.3."""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

import numpy as np

from models.domain.match import Recording
from models.domain.types import TEAMS, Times
from services.core.errors import LimitError
from services.readers.parsing import streams
from services.readers.parsing.documents import (
    ContentError,
    has_mark,
    load_json,
    parsing,
    parsing_unchecked,
)
from services.readers.parsing.source import File, Provider, Source
from services.readers.tables.live_format import EventRow, LiveFormat, LiveReader, event_table
from services.readers.tables.metadata import Metadata, club, day, find_meta, full_name, person
from services.readers.tables.track_builder import HOME_UNKNOWN, TrackBuilder, side_of, state_of

WHAT = "Common Data Format tracking"
PERIODS = {
    "first_half": 1,
    "second_half": 2,
    "first_half_extratime": 3,
    "second_half_extratime": 4,
    "shootout": 5,
}
# Types whose subtype is the action.
_GROUPS = ("referee", "defending", "goalkeeping", "misc")


class _Object(streams.Record):
    x: float | None = None
    y: float | None = None
    id: str | int | None = None
    poss_team_id: str | int | None = None
    status: bool | None = None
    is_visible: bool | None = None


class _Team(streams.Record):
    players: list[_Object]
    id: str | int | None = None


class _Teams(streams.Record):
    home: _Team
    away: _Team


class _Frame(streams.Record):
    frame_id: int
    period: str
    teams: _Teams
    timestamp: datetime | None = None
    ball: _Object | None = None


class _Event(streams.Record):
    time: datetime
    period: str
    type: str
    sub_type: str | None = None
    is_successful: bool | None = None
    outcome_type: str | None = None
    team_id: str | int | None = None
    player_id: str | int | None = None
    receiver_id: str | int | None = None
    receiver_time: datetime | None = None
    x: float | None = None
    y: float | None = None
    x_end: float | None = None
    y_end: float | None = None


class _EventLine(streams.Record):
    event: _Event


def _unix(moment: datetime | None) -> float:
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() if moment else np.nan


def _period(name: str) -> int:
    if name not in PERIODS:
        raise ContentError(f"{name[:60]!r} is not one of the periods {', '.join(PERIODS)}")
    return PERIODS[name]


@dataclass
class _Clock:
    """This knows when each period began, from the metadata or else from its first frame."""

    rate: float | None = None
    starts: dict[int, float] = field(default_factory=dict)
    first_frames: dict[int, int] = field(default_factory=dict)
    by_frame: bool | None = None

    def times(self, frames: list[_Frame], period: list[int], source: Source) -> Times:
        stamps = np.array([_unix(frame.timestamp) for frame in frames])
        ids = streams.member(frames, "frame_id")
        if self.by_frame is None:  # timestamps may be absent, or cut to whole seconds
            coarse = np.isnan(stamps).any() or len(np.unique(stamps)) < len(np.unique(ids))
            if coarse and not self.rate:
                raise ContentError(
                    "its timestamps do not tell frames apart, and no meta has an fps"
                )
            self.by_frame = bool(coarse)
        for number in set(period):
            at = period.index(number)
            unknown = number not in (self.first_frames if self.by_frame else self.starts)
            detail = "periods taken to begin at their first frame"
            source.quality.note("clock", "inferred", unknown, detail)
            self.starts.setdefault(number, stamps[at])
            self.first_frames.setdefault(number, frames[at].frame_id)
        if self.by_frame:
            return np.asarray((ids - [self.first_frames[p] for p in period]) / (self.rate or 1))
        return np.asarray(np.round(stamps - [self.starts[p] for p in period], 4))


def _metadata(meta: Any) -> tuple[Metadata, _Clock]:
    venue = meta.get("venue") or meta.get("stadium") or {}
    match = meta["match"]
    size = venue.get("pitch_length"), venue.get("pitch_width")
    metadata = Metadata(size=size, date=day(match.get("kickoff_time")))
    for team in TEAMS:
        own = meta["teams"][team]
        metadata.teams[team] = club(own.get("name"), own["id"])
        for player in own["players"]:
            name = full_name(player.get("first_name"), player.get("last_name"))
            keeper = "GK" in (player.get("position"), player.get("position_group"))
            metadata.players.append(
                person(team, player.get("jersey_number"), player["id"], name, keeper)
            )
    clock = _Clock(((meta.get("meta") or {}).get("tracking") or {}).get("fps"))
    for whistle in match.get("whistles") or []:
        if whistle["type"] in PERIODS and whistle["sub_type"] == "start":
            clock.starts[PERIODS[whistle["type"]]] = _unix(datetime.fromisoformat(whistle["time"]))
    for period in match.get("periods") or []:
        number = _period(period["period"])
        if start := period.get("start_time"):
            clock.starts[number] = _unix(datetime.fromisoformat(start))
        if (first := period.get("frame_id_start", period.get("start_frame_id"))) is not None:
            clock.first_frames[number] = int(first)
        if direction := period.get("play_direction"):
            metadata.home_direction[number] = "+x" if direction == "left_right" else "-x"
    return metadata, clock


def _add(frames: list[_Frame], clock: _Clock, metadata: Metadata, builder: TrackBuilder) -> None:
    period = [_period(frame.period) for frame in frames]
    time = clock.times(frames, period, builder.source)
    for team in TEAMS:
        metadata.teams.setdefault(team, club(None, getattr(frames[0].teams, team).id))
    balls = [frame.ball or _Object() for frame in frames]
    owners = [str(ball.poss_team_id) for ball in balls]
    possession = side_of(owners, *(metadata.teams[team].provider_id for team in TEAMS))
    state = state_of([ball.status for ball in balls], True, False)
    builder.add_frames(np.array(period), time, streams.points(balls), possession, state)
    for at, team in enumerate(TEAMS):
        rows, people = streams.flatten([getattr(frame.teams, team).players for frame in frames])
        who: dict[object, int] = {None: HOME_UNKNOWN - at}
        for own in dict.fromkeys(player.id for player in people if player.id is not None):
            index = builder.by_id.get(str(own))
            who[own] = builder.enrol(person(team, None, own)) if index is None else index
        seen = np.array([who[player.id] for player in people], np.int32)
        guessed = streams.member(people, "is_visible") == 0
        builder.add(rows, seen, streams.points(people), streams.places(rows), guessed)


def _row(event: _Event, clock: _Clock, metadata: Metadata) -> EventRow:
    period = _period(event.period)
    kind = event.type
    words = [event.sub_type, event.outcome_type]
    if kind in _GROUPS and event.sub_type:
        kind = str(words.pop(0))
    if kind == "shot" and event.outcome_type == "successful":
        words[-1] = "goal"
    elif kind == "pass" and event.is_successful is False:
        words.append("failed")
    start = clock.starts.get(period, np.nan)
    sides = {own.provider_id: team for team, own in metadata.teams.items()}
    team, actor, receiver = (
        v and str(v) for v in (event.team_id, event.player_id, event.receiver_id)
    )
    return (
        *(sides.get(str(team), team), kind, "-".join(filter(None, words)), actor, receiver),
        *(period, _unix(event.time) - start, _unix(event.receiver_time) - start),
        *(event.x, event.y, event.x_end, event.y_end),
    )


def _as_table(file: File, clock: _Clock, metadata: Metadata, source: Source) -> File:
    """Writes CDF events as the common table. Any other file is taken to be that already."""
    if not has_mark(file, rb'"event"\s*:\s*\{'):
        return file
    rows: list[EventRow] = []
    with parsing([file], what := "Common Data Format events"):
        for batch in streams.json_records(file, _EventLine, what):
            known = [line.event for line in batch if _period(line.event.period) in clock.starts]
            detail = "events in a period with no tracking and no start time"
            source.quality.note("event_periods", "dropped", len(batch) - len(known), detail)
            rows += (_row(event, clock, metadata) for event in known)
            if len(rows) > (limit := source.limits.max_events):
                raise LimitError(f"{file.name}: too many events", limit, "max_events")
    event_table(rows).write_parquet(path := file.path.with_name(f"{file.path.name}-table"))
    return replace(file, path=path)


def _read_meta(source: Source) -> tuple[Metadata, _Clock]:
    if meta := find_meta(source, rb'"kickoff_time"|"is_starter"'):
        with parsing_unchecked([meta], "Common Data Format metadata"):
            return _metadata(load_json(meta))
    return Metadata(), _Clock()


def read(source: Source) -> Recording:
    metadata, clock = _read_meta(source)
    builder = TrackBuilder(source, metadata)
    streams.each_batch(source, _Frame, WHAT, lambda batch: _add(batch, clock, metadata, builder))
    events = [_as_table(file, clock, metadata, source) for file in source.with_role("events")]
    return builder.recording(events=events)


def _live(source: Source) -> LiveReader:
    metadata, clock = _read_meta(source)

    last: dict[datetime | None, int] = {}

    def add(frames: list[_Frame], builder: TrackBuilder) -> None:
        # One frame cannot show that timestamps are cut to whole seconds, so the fps counts first.
        if clock.rate and (frames[0].timestamp or datetime.min).microsecond == 0:
            clock.by_frame = clock.by_frame is not False
        for frame in () if clock.by_frame else frames:
            if last.get(frame.timestamp, frame.frame_id) != frame.frame_id:
                raise ContentError("timestamp: is the last frame's too, and no meta has an fps")
            last.clear()
            last[frame.timestamp] = frame.frame_id
        _add(frames, clock, metadata, builder)

    return LiveReader(metadata, add, lambda line: _row(line.event, clock, metadata))


LIVE = LiveFormat(_Frame, _live, _EventLine)

READS = {
    "cdf": Provider(
        read,
        {
            "tracking": "the tracking JSONL",
            "meta": "optional: the meta JSON, for shirts, pitch and the periods' starts",
            "events": "optional event JSONL",
        },
    )
}
