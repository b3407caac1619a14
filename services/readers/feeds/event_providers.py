"""Reads providers' event feeds, beside any provider's tracking or alone."""

import importlib
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import polars as pl

from models.domain.lineups import other, pair_lineups
from models.domain.match import Recording
from models.domain.pitch import Pitch
from models.domain.quality import quoted_list
from models.domain.types import TEAMS, InputError
from services.core.errors import LimitError
from services.readers.feeds import statsbomb
from services.readers.feeds.kloppy_events import Feed, feed
from services.readers.parsing.documents import has_mark, opened, parsing_unchecked
from services.readers.parsing.source import File, FileRole, Provider, Source
from services.readers.parsing.streams import Record, json_document
from services.readers.providers.kloppy_datasets import load_events
from services.readers.tables.events import note_unknown

# kloppy holds a whole feed as objects, at about ten times its size. A match's is under 10 MB.
MAX_FEED_BYTES = 100_000_000


@dataclass(frozen=True)
class FeedFile:
    """One of a feed's files, known by a pattern near its start."""

    what: str
    mark: bytes
    optional: bool = False


@dataclass(frozen=True)
class EventProvider:
    title: str
    loader: str | None  # kloppy's function, if kloppy reads the files
    coordinates: str  # kloppy's name for the feed's own
    parts: dict[str, FeedFile]  # by the loader's argument, events first
    home_id: Callable[[File, Source], str | None] = lambda *_: None  # where kloppy only guesses

    @property
    def files(self) -> dict[FileRole, str]:
        events, *rest = (p.what + " (optional)" * p.optional for p in self.parts.values())
        return {"events": events, "meta": ", ".join(rest)} if rest else {"events": events}


class _WyscoutMatch(Record):
    match: dict[str, Any] | None = None


def _wyscout_home(file: File, source: Source) -> str | None:
    """kloppy takes whichever team is listed first."""
    teams = (json_document(file, _WyscoutMatch).match or {}).get("teamsData") or {}
    home = next((own for own, team in teams.items() if team.get("side") == "home"), None)
    detail = "the team that the events list first; options.team_names sets it"
    source.quality.note("home_team", "inferred", not (home or source.options.team_names), detail)
    return home


EVENT_PROVIDERS = {
    "statsbomb": EventProvider(
        "StatsBomb",
        None,
        "statsbomb",
        {
            "event_data": FeedFile("the events JSON", rb'"possession_team"'),
            "lineup_data": FeedFile("the lineups JSON", rb'"team_name"'),
        },
    ),
    "opta": EventProvider(
        "Opta",
        "opta.load",
        "opta",
        {
            "f24_data": FeedFile("the F24 or F73 XML", rb"<Games\b"),
            "f7_data": FeedFile("the F7 XML", rb"<SoccerDocument\b"),
        },
    ),
    "statsperform": EventProvider(
        "Stats Perform",
        "statsperform.load_event",
        "opta",
        {
            "ma3_data": FeedFile("the MA3 JSON or XML", rb'<event\b|"event"\s*:'),
            "ma1_data": FeedFile("the MA1 JSON or XML", rb'<lineUp\b|"lineUp"\s*:'),
        },
    ),
    "wyscout": EventProvider(
        "Wyscout",
        "wyscout.load",
        "wyscout",
        {
            "event_data": FeedFile(
                "the v2 or v3 events JSON, with its teams", rb'"(events|teams)"\s*:'
            )
        },
        _wyscout_home,
    ),
    "sportec": EventProvider(
        "Sportec",
        "sportec.load_event",
        "sportec",
        {
            "event_data": FeedFile("the events XML", rb"<Event\b"),
            "meta_data": FeedFile("the match information XML", rb"<MatchInformation\b"),
        },
    ),
    "metrica": EventProvider(
        "Metrica",
        "metrica.load_event",
        "metrica",
        {
            "event_data": FeedFile("the events JSON", rb'"subtypes"\s*:'),
            "meta_data": FeedFile("the EPTS metadata XML", rb"<GlobalConfig\b"),
        },
    ),
    "impect": EventProvider(
        "Impect",
        "impect.load",
        "impect",
        {
            "event_data": FeedFile("the events JSON", rb'"actionType"'),
            "lineup_data": FeedFile("the match JSON with the lineups", rb'"squadHome"'),
            "players_data": FeedFile("the players JSON", rb'"commonname"', optional=True),
            "squads_data": FeedFile("the squads JSON", rb'"type"\s*:\s*"(CLUB|NATIONAL)', True),
        },
    ),
    "datafactory": EventProvider(
        "Datafactory",
        "datafactory.load",
        "datafactory",
        {"event_data": FeedFile("the match JSON", rb'"homeTeamId"|"incidences"')},
    ),
    "kloppy": EventProvider(
        "kloppy",
        None,
        "",
        {
            "event_data": FeedFile(
                "an EventDataset, as the client writes it", rb'^\{"kloppy_events"'
            )
        },
    ),
}

if TYPE_CHECKING:
    EventProviderName = str
else:
    EventProviderName = Literal[("common", "sportscode", *EVENT_PROVIDERS)]


def sends_own_events(name: str, source: Source) -> bool:
    """Whether a tracking provider's `events` are its own feed, not the common table."""
    if name not in EVENT_PROVIDERS:
        return False
    events = next(iter(EVENT_PROVIDERS[name].parts.values()))
    return any(has_mark(file, events.mark) for file in source.with_role("events"))


def _sort_files(provider: EventProvider, source: Source) -> dict[str, File]:
    """Any part may come as `events` or as `meta`, which also holds the tracking's metadata."""
    left = source.with_role("events")
    found: dict[str, File] = {}
    for argument, part in provider.parts.items():
        spare = [file for file in source.with_role("meta") if file not in found.values()]
        fitting = [file for file in left if has_mark(file, part.mark)]
        if len(fitting) > 1:
            raise fitting[1].error(f"is {part.what}, as {fitting[0].name} is. Send one match's")
        if file := next((file for file in fitting or spare if has_mark(file, part.mark)), None):
            found[argument] = file
            left = [rest for rest in left if rest != file]
        elif not part.optional:
            sent = quoted_list([file.name for file in source.files if file.role != "tracking"])
            raise InputError(f"events: {provider.title} needs {part.what}, which is not in {sent}")
    if left:
        raise left[0].error(f"is none of {provider.title}'s event files")
    return found


def _dataset(provider: EventProvider, inputs: dict[str, Any]) -> Any:
    if not provider.loader:
        native = {name: one.coordinates for name, one in EVENT_PROVIDERS.items() if one.coordinates}
        return load_events(**inputs, coordinates=native)
    module, function = provider.loader.split(".")
    load = getattr(importlib.import_module(f"kloppy.{module}"), function)
    return load(**inputs, coordinates=provider.coordinates)


def _load(name: str, pitch: Pitch, source: Source) -> Feed:
    provider = EVENT_PROVIDERS[name]
    files = _sort_files(provider, source)
    for file in files.values():
        if file.path.stat().st_size > MAX_FEED_BYTES:
            raise file.error(f"is over {MAX_FEED_BYTES:,} bytes, too large for one match's events")
    sent = list(files.values())
    if name == "statsbomb":
        return statsbomb.feed(files["event_data"], files["lineup_data"], pitch, source)
    with ExitStack() as stack, parsing_unchecked(sent, f"{provider.title} events"):
        inputs = {argument: stack.enter_context(opened(file)) for argument, file in files.items()}
        dataset = _dataset(provider, inputs)
        if len(dataset.events) > (most := source.limits.max_events):
            raise LimitError(f"{sent[0].name}: too many events", most, "max_events")
        read = feed(dataset, provider.home_id(sent[0], source), pitch, source)
    if read.events.is_empty():
        raise sent[0].error("has no events")
    return read


def with_events(name: str, recording: Recording, source: Source) -> Recording:
    """The tracking with this provider's events, which take its teams and its players' ids."""
    read = _load(name, source.options.pitch or recording.pitch or source.pitch, source)
    theirs = read.metadata.players
    clubs = read.metadata.teams
    pairing = pair_lineups(theirs, clubs, recording.players, recording.teams)
    events = read.events
    note = source.quality.note
    if pairing.swapped:
        events = events.with_columns(pl.col("team").replace(TEAMS, TEAMS[::-1]))
        clubs = {other(team): club for team, club in clubs.items()}
        note("event_teams", "repaired", 1, "the events' home team is the tracking's away team")
    ways = ", ".join(f"{count} by {way}" for way, count in pairing.ways.items() if count)
    note("event_lineups", "inferred", len(pairing.players), f"players matched: {ways}")

    names = {player.id: player.name or player.provider_id for player in theirs}
    unknown = events["from"].drop_nulls()
    note_unknown(unknown.filter(~unknown.is_in(list(pairing.players))).replace(names), source)
    names |= {own: tracked.id for own, tracked in pairing.players.items()}
    known = {pairing.players[p.id].id: p.name for p in theirs if p.id in pairing.players}
    return replace(
        recording,
        events=events.with_columns(pl.col("from", "to").replace(names)),
        players=[
            player.model_copy(update={"name": player.name or known.get(player.id)})
            for player in recording.players
        ],
        teams=clubs | {team: club for team, club in recording.teams.items() if club.name},
        date=recording.date or read.metadata.date,
    )


def events_alone(name: str, source: Source) -> Recording:
    """A match with no tracking: an empty frame at each event, the home team attacking +x."""
    if tracking := source.with_role("tracking"):
        raise tracking[0].error(
            f"{name} has no tracking. Give the tracking's provider as `provider`, "
            f"and {name} as `event_provider`"
        )
    read = _load(name, source.pitch, source)
    players = read.metadata.players
    events = read.events.with_columns(
        start_frame=pl.struct("period", "start_time").rle_id().cast(pl.Int32)
    )
    moments = events.unique("start_frame", maintain_order=True)
    return Recording(
        players=players,
        period=moments["period"].to_numpy(),
        time=moments["start_time"].to_numpy(),
        positions=np.full((len(moments), len(players), 2), np.nan, np.float32),
        ball=np.full((len(moments), 2), np.nan, np.float32),
        events=events,
        teams=read.metadata.teams,
        date=read.metadata.date,
        home_direction=dict.fromkeys(moments["period"].unique().to_list(), "+x"),
        snapshots=True,
    )


READS = {
    name: Provider(partial(events_alone, name), EVENT_PROVIDERS[name].files)
    for name in ("opta", "wyscout", "impect", "datafactory")
}
