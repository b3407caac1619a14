"""StatsBomb's events with their 360 or shot freeze frames: one scene an event, no velocities.

Every event and freeze frame has the acting team attacking towards high x, on a 120 × 80 grid with
y pointing down. Here the home team attacks +x throughout.
"""

import math
import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Annotated, Any, TypeVar

import msgspec
import numpy as np
import polars as pl

from models.domain.lineups import named_the_other_way
from models.domain.match import EVENT_SCHEMA, Club, Player, Recording
from models.domain.pitch import Pitch
from models.domain.types import MAX_PERIOD, NOBODY, TEAMS, Floats, InputError
from services.core.errors import LimitError
from services.readers.parsing.documents import has_mark, parsing
from services.readers.parsing.source import File, Provider, Source
from services.readers.parsing.streams import Record, json_records
from services.readers.tables.metadata import club, person
from services.readers.tables.tracking import check_people

T = TypeVar("T")
Location = Annotated[
    list[Annotated[float, msgspec.Meta(ge=-100, le=220)]], msgspec.Meta(min_length=2)
]

TICK = 0.001  # s between the scenes of events that share a time
ACTOR_GAP, MIRRORED_GAP = 15.0, 1.0  # grid units
GOALKEEPER = 1  # a position's id
_HAS_BALL = {"Pass", "Shot", "Carry", "Ball Receipt*", "Dribble", "Miscontrol", "Dispossessed"}
_HAS_BALL |= {"Ball Recovery", "Interception", "Clearance"}
_RENAMED = {"Goal Keeper": "shot faced", "Ball Recovery": "recovery"}
_SET_PIECES = {"Corner", "Free Kick", "Goal Kick", "Kick Off", "Throw-in", "Penalty"}


class Named(Record):
    id: int
    name: str = ""


class Figure(Record):
    """Someone in a freeze frame. A shot's names them; a 360 frame's does not."""

    location: Location
    teammate: bool
    actor: bool = False
    keeper: bool = False
    player: Named | None = None
    position: Named | None = None


class Detail(Record):
    end_location: Location | None = None
    outcome: Named | None = None
    type: Named | None = None
    body_part: Named | None = None
    recipient: Named | None = None
    cross: bool | None = None
    freeze_frame: list[Figure] | None = None


class Starter(Record):
    player: Named
    jersey_number: int | None = None


class Tactics(Record):
    lineup: list[Starter] = []  # noqa: RUF012 - msgspec copies it


class Event(Record):
    id: str
    index: int
    period: Annotated[int, msgspec.Meta(ge=1, le=MAX_PERIOD)]
    timestamp: Annotated[str, msgspec.Meta(pattern=r"^\d\d?:\d\d:\d\d(\.\d+)?$")]
    type: Named
    team: Named
    possession_team: Named
    player: Named | None = None
    position: Named | None = None
    location: Location | None = None
    duration: float | None = None
    tactics: Tactics | None = None
    sent: Detail | None = msgspec.field(default=None, name="pass")
    shot: Detail | None = None
    carry: Detail | None = None
    dribble: Detail | None = None
    ball_receipt: Detail | None = None

    @property
    def detail(self) -> Detail:
        return self.sent or self.shot or self.carry or self.dribble or self.ball_receipt or _PLAIN

    @property
    def seconds(self) -> float:
        hours, minutes, rest = map(float, self.timestamp.split(":"))
        return round(3600 * hours + 60 * minutes + rest, 3)

    @property
    def has_ball(self) -> bool:
        missed = self.ball_receipt and self.ball_receipt.outcome
        return self.type.name in _HAS_BALL and not missed


class Frame360(Record):
    event_uuid: str
    freeze_frame: list[Figure] | None = None


class _Member(Record):
    player_id: int
    jersey_number: int | None = None


class Lineup(Record):
    lineup: list[_Member]


_PLAIN = Detail()
_PARTS = {"events": rb'"possession_team"', "360": rb'"event_uuid"', "lineups": rb'"team_name"'}


def _sort_files(source: Source) -> dict[str, File]:
    """By content, so any may come in any role."""
    found: dict[str, File] = {}
    for file in source.files:
        part = next((name for name, mark in _PARTS.items() if has_mark(file, mark)), None)
        if part is None:
            raise file.error(
                "is not StatsBomb's events, 360 or lineups JSON. For tracking, give its own "
                "provider as `provider`, and statsbomb as `event_provider`"
            )
        if found.setdefault(part, file) != file:
            raise file.error(f"holds {part}, as {found[part].name} does. Send one match's")
    if "events" not in found:
        raise InputError("events: StatsBomb's events JSON is needed")
    return found


def _records(file: File | None, kind: type[T], what: str, source: Source) -> list[T]:
    records: list[T] = []
    if file:
        with parsing([file], what):
            for batch in json_records(file, kind, what):
                records += batch
                if len(records) > (most := source.limits.max_events):
                    raise LimitError(f"{file.name}: too many events", most, "max_events")
    return records


def _to_metres(points: Any, pitch: Pitch) -> Floats:
    """The boxes and the goal are at fixed coordinates, so the scale changes across the pitch."""
    x, y = np.moveaxis(np.asarray(points, np.float64) - (60, 40), -1, 0)
    end, side = pitch.length / 2, pitch.width / 2
    along = np.interp(
        np.abs(x), (0, 42, 48, 54, 60, 160), (0, *(end - np.array([16.5, 11, 5.5, 0, -91])))
    )
    across = np.interp(np.abs(y), (0, 4, 10, 22, 40, 180), (0, 3.66, 9.16, 20.16, side, side + 128))
    return np.stack([np.sign(x) * along, -np.sign(y) * across], -1).round(2).astype(np.float32)


@dataclass
class _Squads:
    """A column for each named player, and as many for the unnamed as any one scene needs."""

    shirts: dict[int, int | None]
    players: list[Player] = field(default_factory=list)
    columns: dict[tuple[int, bool, int], int] = field(default_factory=dict)

    def named(self, side: int, who: Named) -> int:
        if (key := (side, True, who.id)) not in self.columns:
            player = person(TEAMS[side], self.shirts.get(who.id), who.id, who.name)
            if any(player.id == other.id for other in self.players):
                player = person(TEAMS[side], None, who.id, who.name)
            self._add(key, player)
        return self.columns[key]

    def unnamed(self, side: int, number: int) -> int:
        """Number 0 is the keeper."""
        if (key := (side, False, number)) not in self.columns:
            name = f"{TEAMS[side].title()}_unknown{number or '_keeper'}"
            self._add(key, Player(id=name, team=TEAMS[side], anonymous=True))
        return self.columns[key]

    def _add(self, key: tuple[int, bool, int], player: Player) -> None:
        self.columns[key] = len(self.players)
        self.players.append(player)


def _figures(event: Event, frames: dict[str, list[Figure]], source: Source) -> list[Figure]:
    """The actor, who has the ball or is at it, comes last. A shot's own freeze frame is the better
    one, as it has names."""
    if event.location is None or event.player is None:
        return []
    figures, place = event.detail.freeze_frame or frames.get(event.id, []), event.location
    if actor := next((figure for figure in figures if figure.actor), None):
        # Coded places may be metres out. The frame's own agrees with the others in it.
        (x, y), place = place[:2], actor.location
        gap, mirrored = (math.dist(place[:2], at) for at in ((x, y), (120 - x, 80 - y)))
        if gap > ACTOR_GAP or mirrored < min(gap, MIRRORED_GAP):
            detail = "360 frames whose actor is far from the event, mostly seen from the other side"
            source.quality.note("freeze_frames", "dropped", 1, detail)
            return []
    others = [figure for figure in figures if not figure.actor]
    acting = Figure(place, True, player=event.player, position=event.position)
    return [*others, acting] if others else []


def _kind(event: Event) -> tuple[str, str | None]:
    detail, name = event.detail, event.type.name
    parts = [detail.type.name] if detail.type and detail.type.name in _SET_PIECES else []
    if event.shot and detail.body_part and detail.body_part.name == "Head":
        parts.append("head")
    if detail.outcome or event.sent:
        parts.append(detail.outcome.name if detail.outcome else "complete")
    words = [" ".join(re.findall(r"[^\W_]+", part.lower()))[:100] for part in (name, *parts)]
    return "cross" if detail.cross else _RENAMED.get(name, words[0]), "-".join(words[1:]) or None


def _sides(events: list[Event], file: File, source: Source) -> list[Named]:
    """StatsBomb lists the home team's starting eleven first."""
    teams = list({event.team.id: event.team for event in events}.values())
    if len(teams) != 2:
        raise file.error(f"has events of {len(teams)} teams; one match's are needed")
    named = source.options.team_names
    swap = named_the_other_way([team.name for team in teams], named)
    detail = f"{teams[0].name[:60]!r}, whose event is first; options.team_names sets it"
    source.quality.note("home_team", "inferred", not named, detail)
    return teams[::-1] if swap else teams


def _in_order(file: File, source: Source) -> list[Event]:
    events = _records(file, Event, "StatsBomb events", source)
    distinct = sorted({event.id: event for event in events}.values(), key=lambda e: e.index)
    source.quality.note("event_repeats", "dropped", len(events) - len(distinct), "repeated events")
    return distinct


def read(source: Source) -> Recording:
    files = _sort_files(source)
    events, pitch = _in_order(files["events"], source), source.pitch
    teams = _sides(events, files["events"], source)
    frames = {
        frame.event_uuid: frame.freeze_frame or []
        for frame in _records(files.get("360"), Frame360, "StatsBomb 360 frames", source)
    }
    if frames and not any(event.id in frames for event in events):
        raise files["360"].error(f"has no frame of an event in {files['events'].name}")
    shirts = {s.player.id: s.jersey_number for e in events if e.tactics for s in e.tactics.lineup}
    for team in _records(files.get("lineups"), Lineup, "StatsBomb lineups", source):
        shirts |= {member.player_id: member.jersey_number for member in team.lineup}

    squads, rows, places, seen = _Squads(shirts), [], [], []
    scenes: list[tuple[float, ...]] = []
    previous = (0, 0.0)
    for event in sorted(events, key=lambda event: (event.period, event.seconds)):
        side, detail, time = int(event.team.id == teams[1].id), event.detail, event.seconds
        involved = event.player, detail.recipient
        actor, to = (squads.named(side, who) if who else None for who in involved)
        if event.period == previous[0]:
            time = max(time, previous[1])
        if figures := _figures(event, frames, source):
            if scenes and scenes[-1][:2] == (event.period, time):
                time = round(time + TICK, 3)
            assert actor is not None
            keepers, unnamed = [NOBODY, NOBODY], Counter[int]()
            for figure in figures:
                own = side if figure.teammate else 1 - side
                in_goal = figure.keeper or (figure.position and figure.position.id == GOALKEEPER)
                if figure.player:
                    column = squads.named(own, figure.player)
                elif in_goal and keepers[own] == NOBODY:
                    column = squads.unnamed(own, 0)
                else:
                    unnamed[own] += 1
                    column = squads.unnamed(own, unnamed[own])
                keepers[own] = column if in_goal else keepers[own]
                seen.append((len(scenes), column, side, *figure.location[:2]))
            attack = side if event.has_ball else int(event.possession_team.id == teams[1].id)
            holder = actor if event.has_ball else NOBODY
            scenes.append((event.period, time, attack, holder, actor, *keepers))
        check_people(len(squads.players), files["events"], source)
        previous, frame = (event.period, time), len(scenes) - 1 if figures else None
        end = (
            round(time + event.duration, 3) if event.duration and 0 < event.duration < 600 else None
        )
        names = (None if who is None else squads.players[who].id for who in (actor, to))
        rows.append((TEAMS[side], *_kind(event), event.period, frame, time, None, end, *names))
        places.append([(p or [np.nan] * 2)[:2] for p in (event.location, detail.end_location)])

    if not scenes:
        raise files["events"].error("has no shot freeze frames; send the 360 JSON with it, as meta")
    table = pl.DataFrame(rows, schema=list(EVENT_SCHEMA.items())[:-4], orient="row")
    ends = _to_metres(places, pitch)
    ends[(table["team"] == "away").to_numpy()] *= -1
    columns = pl.DataFrame(ends.reshape(-1, 4), EVENT_SCHEMA.names()[-4:], orient="row")
    return _recording(
        squads.players,
        np.array(scenes),
        np.array(seen),
        table.hstack(columns.fill_nan(None)),
        [club(team.name, team.id) for team in teams],
        pitch,
    )


def _recording(
    players: list[Player],
    scenes: Any,
    seen: Any,
    events: pl.DataFrame,
    clubs: list[Club],
    pitch: Pitch,
) -> Recording:
    """A row of `scenes` is period, time, attack, holder, actor and the two keepers. A row of
    `seen` is scene, player, the acting side, x and y."""
    positions = np.full((len(scenes), len(players), 2), np.nan, np.float32)
    scene, column, side = seen[:, :3].astype(np.intp).T
    positions[scene, column] = _to_metres(seen[:, 3:], pitch) * (1 - 2 * side[:, None])
    period = scenes[:, 0].astype(np.int16)
    return Recording(
        players=players,
        period=period,
        time=scenes[:, 1].copy(),
        positions=positions,
        ball=positions[np.arange(len(scenes)), scenes[:, 4].astype(np.intp)],
        events=events,
        possession=scenes[:, 2].astype(np.int8),
        holder=scenes[:, 3].astype(np.int16),
        keepers=scenes[:, 5:].astype(np.int16),
        teams=dict(zip(TEAMS, clubs, strict=True)),
        home_direction=dict.fromkeys(np.unique(period).tolist(), "+x"),
        snapshots=True,
    )


READS = {
    "statsbomb": Provider(
        read,
        {"events": "the events JSON", "meta": "the 360 JSON and the lineups JSON, both optional"},
    )
}
