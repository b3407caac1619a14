"""Prepares a feed's documents for kloppy, which trusts their order and every field in them.

Each provider's function sorts the events, gives every period that has events a start, and puts a
harmless value in each field that kloppy parses and offball can do without.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Any

from lxml import etree

from services.readers.providers.sportec import SECTIONS, fill_match_information

Documents = dict[str, Any]  # Each is parsed JSON or an XML root, by the loader's argument.
NUMBER = r"-?\d+(\.\d+)?"
MARKERS = "marks of a period's start or end"
DELETED = "deleted by the provider"
JOINED = "joined to the event beside them"
OUTSIDE = "outside every period"
FILLER = "filler"  # This member marks an event that was not sent.
_NO_SHIRT = -1
_OPTA_REASONS = {"30": MARKERS, "32": MARKERS, "43": DELETED, "19": JOINED}
_OPTA_PLACES = ("102", "103", "140", "141", "146", "147")  # qualifiers
_OPTA_UNUSED = ("321", "322")  # These qualifiers hold expected goals.
_F7_PERIODS = ("first_half", "second_half", "first_half_extra", "second_half_extra")
# Every event is far from this start, so the match clock gives its time.
_NO_START = datetime(1990, 1, 1, tzinfo=UTC)
_WYSCOUT_PERIODS = {"1H": 1, "2H": 2, "E1": 3, "1E": 3, "E2": 4, "2E": 4, "P": 5}


@dataclass(frozen=True)
class SentEvents:
    events: list[Any]  # in order of time
    id_key: str
    put: Callable[[list[Any]], object]  # This makes them the document's only events.
    why_absent: Callable[[Any], str] = lambda _: OUTSIDE  # if kloppy gives no event for one
    is_timed: Callable[[Any], bool] = lambda _: True


def _is_xml(node: Any) -> bool:
    return isinstance(node, etree._Element)


def _set(node: Any, name: str, value: object) -> None:
    if _is_xml(node):
        node.set(name, str(value))
    else:
        node[name] = value


def _fits(node: Any, name: str, pattern: str) -> bool:
    return node.get(name) is not None and bool(re.fullmatch(pattern, str(node.get(name))))


def _fill(node: Any, pattern: str, **defaults: object) -> None:
    for name, value in defaults.items():
        if not _fits(node, name, pattern):
            _set(node, name, value)


def _drop_unless(node: Any, name: str, pattern: str) -> None:
    if not _fits(node, name, pattern):
        (node.attrib if _is_xml(node) else node).pop(name, None)


def _number(value: object) -> float:
    return float(str(value)) if re.fullmatch(NUMBER, str(value)) else 0.0


def _as_numbers(record: dict[str, Any], *names: str) -> None:
    """A file that has been through a table may have `"8"` or `8.0` for the code 8."""
    for name in names:
        if _fits(record, name, NUMBER):
            value = _number(record[name])
            record[name] = int(value) if value.is_integer() else value


def _children(node: Any, name: str) -> list[Any]:
    return list(node.iter(f"{{*}}{name}")) if _is_xml(node) else list(node.get(name) or [])


def _put_children(parent: Any, name: str, children: Iterable[Any]) -> None:
    if _is_xml(parent):
        kept = [child for child in parent if not str(child.tag).endswith(name)]
        parent[:] = [*kept, *children]
    else:
        parent[name] = list(children)


def _parent(root: Any, name: str) -> Any:
    """Find the element that lists these, or for a feed with none any element."""
    return next((child.getparent() for child in _children(root, name)), root)


def _opta_events(parent: Any, name: str, spelling: dict[str, str]) -> SentEvents:
    """`spelling` has the feed's own name for each of F24's."""

    def get(event: Any, field: str) -> Any:
        return event.get(spelling.get(field, field))

    def is_usable(qualifier: Any) -> bool:
        kind = str(get(qualifier, "qualifier_id"))
        if kind == "374":  # This is the time of a goal's shot.
            return _fits(qualifier, "value", r"[\d-]{10} [\d:]{8}\.\d{1,6}")
        if kind in _OPTA_PLACES:
            return _fits(qualifier, "value", NUMBER)
        return kind.isdecimal() and kind not in _OPTA_UNUSED

    def order(event: Any) -> tuple[float, ...]:
        clock = 60 * _number(get(event, "min")) + _number(get(event, "sec"))
        return _number(get(event, "period_id")), str(get(event, "type_id")) != "32", clock

    events = _children(parent, name)
    for event in events:
        _set(event, spelling.get("last_modified", "last_modified"), get(event, "timestamp"))
        _set(event, spelling.get("event_id", "event_id"), 0)
        _drop_unless(event, "outcome", r"\d")
        if not (_fits(event, "x", NUMBER) and _fits(event, "y", NUMBER)):
            for axis in "xy":  # The corner flag is Opta's own mark for an unknown place.
                _set(event, axis, 0)
        tag = spelling.get("Q", "Q")
        _put_children(event, tag, list(filter(is_usable, _children(event, tag))))
    return SentEvents(
        sorted(events, key=order),
        "id",
        partial(_put_children, parent, name),
        lambda event: _OPTA_REASONS.get(str(get(event, "type_id")), OUTSIDE),
    )


def opta(documents: Documents) -> SentEvents:
    sent = _opta_events(_parent(documents["f24_data"], "Event"), "Event", {})
    f7 = documents["f7_data"]
    data = _parent(f7, "TeamData")
    played = {event.get("period_id") for event in sent.events}
    stated = {stat.get("Type"): stat.text or "" for stat in data.findall("Stat")}
    _put_children(data, "Stat", [])
    for number, name in enumerate(_F7_PERIODS, 1):
        start = stated.get(f"{name}_start", "")
        known = re.fullmatch(r"\d{8}T\d{6}[+-]\d{4}", start)
        if known or str(number) in played:
            stat = etree.SubElement(data, "Stat", Type=f"{name}_start")
            stat.text = start if known else f"{_NO_START:%Y%m%dT%H%M%S%z}"
    if "5" in played and (info := data.find("MatchInfo")) is not None:
        _put_children(info, "Result", [etree.Element("Result", Type="PenaltyShootout")])
    for team in _children(f7, "TeamData"):
        team.attrib.update({"Score": "0", "Formation": "442"})
    for player in _children(f7, "MatchPlayer"):
        player.set("Formation_Place", str(int(player.get("Position") == "Goalkeeper")))
        _fill(player, r"\d+", ShirtNumber=_NO_SHIRT)
        _fill(player, ".+", Status="Sub")
    return sent


def statsperform(documents: Documents) -> SentEvents:
    ma3, ma1 = documents["ma3_data"], documents["ma1_data"]
    spelling = {"period_id": "periodId", "type_id": "typeId", "event_id": "eventId"}
    spelling |= {"min": "timeMin", "sec": "timeSec", "timestamp": "timeStamp"}
    spelling |= {"last_modified": "lastModified", "Q": "qualifier", "qualifier_id": "qualifierId"}
    parent = _parent(ma3, "event") if _is_xml(ma3) else ma3["liveData"]
    sent = _opta_events(parent, "event", spelling)

    if _is_xml(ma1):
        details = _children(ma1, "matchDetails")[0]
        live = details.getparent()
        space = details.tag.removesuffix("matchDetails")
        listing = [*_children(details, "periods"), etree.SubElement(details, f"{space}periods")][0]
        new_period: Callable[[], Any] = partial(etree.Element, f"{space}period")
    else:
        live = ma1["liveData"]
        listing = live.setdefault("matchDetails", {})
        listing["scores"] = {"total": {"home": 0, "away": 0}}
        _drop_unless(ma1["matchInfo"], "date", r"\d{4}-\d\d-\d\dZ")
        new_period = dict
    periods = {str(period.get("id")): period for period in _children(listing, "period")}
    played = {str(event.get("periodId")) for event in sent.events}
    kept = []
    for number in range(1, 6):
        if str(number) in played | periods.keys():
            kept.append(period := periods.get(str(number), new_period()))
            _set(period, "id", number)
            never = f"{_NO_START:%Y-%m-%dT%H:%M:%SZ}"
            _fill(period, r"[\d-]{10}T[\d:]{8}Z", start=never, end=never)
    _put_children(listing, "period", kept)
    for lineup in _children(live, "lineUp"):
        _set(lineup, "formationUsed", "442")
        for player in _children(lineup, "player"):
            _drop_unless(player, "formationPlace", r"\d|1[01]")
            _fill(player, r"\d+", shirtNumber=_NO_SHIRT)
            _fill(player, ".+", matchName="", firstName="", lastName="")
    return sent


def _moment(text: object) -> float:
    try:
        moment = datetime.fromisoformat(str(text))
    except ValueError:
        return float("inf")
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def sportec(documents: Documents) -> SentEvents:
    """The DFL lists late additions after the final whistle, and an event names no period."""
    fill_match_information(documents["meta_data"])
    root = documents["event_data"]
    events = sorted(
        root.findall("Event"),
        key=lambda event: (_moment(event.get("EventTime")), event.find("KickOff") is None),
    )
    begun = set()
    sections = list(SECTIONS)
    due = sections[0]  # A kick-off that follows a final whistle begins the next period.
    for event in events:
        for prefix in ("", "Source-"):
            names = [f"{axis}-{prefix}Position" for axis in "XY"]
            if not all(_fits(event, name, NUMBER) for name in names):
                etree.strip_attributes(event, *names)
        for part in event.iterdescendants("ThrowIn", "GoalKick", "CornerKick"):
            if _moment(part.get("DecisionTimestamp")) > _moment(event.get("EventTime")) + 60:
                part.set("DecisionTimestamp", event.get("EventTime", ""))
        for play in event.iterdescendants("Play"):
            _fill(play, ".+", Evaluation="unsuccessful")
        if (whistle := event.find("FinalWhistle")) is not None:
            ended = whistle.get("GameSection")
            due = sections[sections.index(ended) + 1] if ended in sections[:-1] else ""
        elif (kick_off := event.find("KickOff")) is not None:
            section = kick_off.attrib.pop("GameSection", due)
            if section and section not in begun:
                begun.add(section)
                kick_off.set("GameSection", section)
                _fill(kick_off, ".+", TeamLeft="")

    def put(kept: list[Any]) -> None:
        # kloppy would take a deleted event's place for the end of the pass before it.
        _put_children(root, "Event", (event for event in kept if event.find("Delete") is None))

    def why_absent(event: Any) -> str:
        kind = event[0].tag if len(event) else None
        return {"Delete": DELETED, "FinalWhistle": MARKERS}.get(str(kind), OUTSIDE)

    return SentEvents(events, "EventId", put, why_absent)


def _with_every_period(events: list[Any], key: str, names: list[Any], least: int = 1) -> list[Any]:
    """kloppy finds a period by its place, so each one before the last needs an event."""
    by_period = [[event for event in events if event[key] == name] for name in names]
    last = max(least, *(number for number, own in enumerate(by_period, 1) if own))
    return [
        event
        for number, (name, own) in enumerate(zip(names[:last], by_period, strict=False), 1)
        for event in own or [events[0] | {key: name, "id": -number, FILLER: True}]
    ]


def _wyscout_v2(match: Any) -> None:
    """Tidy the public data set's layouts, where the squads may lack a player who has events."""
    for event in match["events"]:
        _as_numbers(event, "id", "eventId", "subEventId", "teamId", "playerId", "eventSec")
        for tag in event.get("tags") or []:
            _as_numbers(tag, "id")
    for own, team in match["teams"].items():
        squad = [entry for entry in match.setdefault("players", {}).get(own) or [] if entry]
        squad = [entry if "player" in entry else {"player": entry} for entry in squad]
        for entry in squad:
            _as_numbers(entry["player"], "wyId")
        listed = {entry["player"]["wyId"] for entry in squad}
        acting = {e.get("playerId") for e in match["events"] if str(e.get("teamId")) == own}
        squad += [{"player": {"wyId": who}} for who in sorted(acting - listed - {0, None}, key=str)]
        for entry in squad:
            _fill(entry["player"], ".+", firstName="", lastName="")
        _fill(team["team"], ".+", officialName=team["team"].get("name"))
        match["players"][own] = squad
    for event in match["events"]:
        _fill(event, ".+", playerId=0, tags=[], eventName="")
        places = [place for place in event.get("positions") or [] if isinstance(place, dict)]
        known = [_fits(place, "x", NUMBER) and _fits(place, "y", NUMBER) for place in places]
        nowhere = {"x": 0, "y": 0}
        places = [place if ok else nowhere for place, ok in zip(places, known, strict=True)]
        event["positions"] = places or [nowhere]


def wyscout(documents: Documents) -> SentEvents:
    match = documents["event_data"]
    match["teams"] = {
        own: team if "team" in team else {"team": team} for own, team in match["teams"].items()
    }
    if any("eventSec" in event for event in match["events"]):
        _wyscout_v2(match)
    elif match.get("match"):
        _drop_unless(match["match"], "dateutc", r"[\d-]{10} [\d:]{8}")
        match.pop("coaches", None)

    def order(event: Any) -> tuple[float, float]:
        clock = 60 * _number(event.get("minute")) + _number(event.get("second"))
        period = _WYSCOUT_PERIODS.get(str(event.get("matchPeriod")), 0)
        return period, _number(event.get("eventSec", clock))

    def put(kept: list[Any]) -> None:
        names = {number: name for name, number in reversed(_WYSCOUT_PERIODS.items())}
        names |= {_WYSCOUT_PERIODS[event["matchPeriod"]]: event["matchPeriod"] for event in kept}
        match["events"] = _with_every_period(kept, "matchPeriod", [names[n] for n in sorted(names)])

    events = sorted(match["events"], key=order)
    return SentEvents(events, "id", put, lambda _: JOINED, lambda event: order(event)[0] > 0)


def impect(documents: Documents) -> SentEvents:
    periods = list(range(1, 6))

    def put(kept: list[Any]) -> None:
        # The match file's substitutions may be in a half that the events lack.
        documents["event_data"] = _with_every_period(kept, "periodId", periods, least=2)

    events = documents["event_data"]
    return SentEvents(events, "id", put, lambda _: JOINED, lambda e: e.get("periodId") in periods)


def metrica(documents: Documents) -> SentEvents:
    root = documents["event_data"]
    return SentEvents(root["data"], "index", partial(_put_children, root, "data"), lambda _: JOINED)


def datafactory(documents: Documents) -> SentEvents:
    """Its goals repeat its shots, and its `status` events give the periods."""
    groups = documents["event_data"]["incidences"]
    reasons = {"goals": JOINED, "status": MARKERS}
    events = []
    for group, members in groups.items():
        groups[group] = members or {}
        for own, event in groups[group].items():
            event |= {"key": f"{group} {own}" if group in reasons else own, "group": group}
            events.append(event)

    def put(kept: list[Any]) -> None:
        keys = {event["key"] for event in kept}
        for group, members in groups.items():
            groups[group] = {own: event for own, event in members.items() if event["key"] in keys}

    def is_timed(event: Any) -> bool:
        return all(isinstance((event.get("t") or {}).get(name), int) for name in ("half", "m"))

    return SentEvents(events, "key", put, lambda e: reasons.get(e["group"], OUTSIDE), is_timed)
