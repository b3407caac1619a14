"""Sportec's XML for the DFL: a set of frames for each person and period."""

import re
from datetime import date
from typing import Any
from xml.parsers import expat

import numpy as np
import polars as pl
from lxml import etree, objectify

from models.domain.match import Recording
from services.readers.parsing.documents import (
    ContentError,
    document,
    opened,
    parsing,
    parsing_unchecked,
)
from services.readers.parsing.source import File, Provider, Source
from services.readers.tables.metadata import Metadata, day, from_kloppy, need_meta, person
from services.readers.tables.track_builder import BALL, BYSTANDER, TrackBuilder, side_of, state_of

RATE = 25
# Each period and the number of its first frame.
SECTIONS = {
    "firstHalf": (1, 10_000),
    "secondHalf": (2, 100_000),
    "firstHalfExtra": (3, 200_000),
    "secondHalfExtra": (4, 250_000),
}
_FIELDS = 5  # read from each frame
_BATCH = 100_000


def fill_match_information(root: Any) -> None:
    """Put a harmless value in each field that kloppy requires and offball can do without."""
    etree.strip_elements(root, "Referees", "Trainer", "OtherGameInformation")
    for match in root.iter("MatchInformation"):
        etree.SubElement(
            match, "OtherGameInformation", TotalTimeFirstHalf="0", TotalTimeSecondHalf="0"
        )
        if match.find("Environment") is None:
            etree.SubElement(match, "Environment")
    for ground in root.iter("Environment"):
        for name, usual in (("PitchX", "105"), ("PitchY", "68")):
            size = ground.get(name, "").replace(",", ".")
            ground.set(name, size if re.fullmatch(r"[1-9]\d+(\.\d+)?", size) else usual)
    for general in root.iter("General"):
        general.attrib.update({"Result": "0:0", "MatchDay": "", "MatchId": ""})
        general.set("KickoffTime", str(day(general.get("KickoffTime")) or date.min))
    for team in root.iter("Team"):
        team.set("TeamName", team.get("TeamName", ""))
        etree.SubElement(team, "TrainerStaff")
    for player in root.iter("Player"):
        for name in ("Shortname", "FirstName", "LastName", "Starting"):
            player.set(name, player.get(name, ""))
        if not player.get("ShirtNumber", "").strip().isdecimal():
            player.set("ShirtNumber", "-1")


def stated_size(file: File) -> tuple[object, object]:
    return _metadata(file).size


def _metadata(file: File) -> Metadata:
    from kloppy.infra.serializers.event.sportec.deserializer import _team_from_xml_elm

    with parsing_unchecked([file], "Sportec's match information"):
        match = objectify.fromstring(document(file).read_bytes()).MatchInformation
        ground = match.find("Environment")
        size = (None, None) if ground is None else (ground.get("PitchX"), ground.get("PitchY"))
        played = day(match.General.get("KickoffTime"))
        fill_match_information(match)
        metadata = from_kloppy(map(_team_from_xml_elm, match.Teams.iterchildren("Team")))
        metadata.size, metadata.date = size, played
    return metadata


class _FrameSets:
    """Takes the parser's elements one by one; a tree of a match would fill many gigabytes."""

    def __init__(self, metadata: Metadata, builder: TrackBuilder) -> None:
        self._builder = builder
        self._sides = {club.provider_id: team for team, club in metadata.teams.items()}
        self._set: dict[str, str] = {}
        self._cells: list[str | None] = []

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "Frame":
            get = attributes.get
            self._cells += (get("N"), get("X"), get("Y"), get("BallPossession"), get("BallStatus"))
            if len(self._cells) > _FIELDS * _BATCH:
                self.flush()
        elif tag == "FrameSet":
            self.flush()
            self._set = attributes

    def _who(self) -> int:
        team = self._set["TeamId"]
        own = self._set["PersonId"]
        if team.upper() == "BALL":
            return BALL
        if own in self._builder.by_id or (team.startswith("DFL-CLU") and team not in self._sides):
            return self._builder.listed(own)
        if team in self._sides:
            return self._builder.enrol(person(self._sides[team], None, own))
        return BYSTANDER

    def flush(self) -> None:
        cells = self._cells
        self._cells = []
        if not cells:
            return
        text = pl.Series(cells, dtype=pl.String).replace("", None)
        values = text.cast(pl.Float64, strict=False)
        if len(wrong := text.filter(values.is_null()).drop_nulls()):
            raise ContentError(f"a <Frame> has {wrong[0][:40]!r} in place of a number")
        frame, x, y, owner, status = values.to_numpy().reshape(-1, _FIELDS).T
        if None in cells[::_FIELDS]:
            raise ContentError("a <Frame> has no N")
        if missing := {"GameSection", "TeamId", "PersonId"} - self._set.keys():
            raise ContentError(f"a <FrameSet> has no {min(missing)}")
        who = self._who()
        if (section := SECTIONS.get(self._set["GameSection"])) is None:
            self._builder.outside(len(frame) if who == BALL else 0)
            return
        xy = np.stack([x, y], 1).astype(np.float32)
        possession = side_of(owner, 1, 2)
        time, state = (frame - section[1]) / RATE, state_of(status, 1, 0)
        self._builder.add_timed(section[0], time, who, xy, possession, in_play=state)


def read(source: Source) -> Recording:
    metadata = _metadata(need_meta(source, rb"<MatchInformation", "Sportec's match information"))
    builder = TrackBuilder(source, metadata)
    for file in source.with_role("tracking"):
        with parsing([file], "Sportec's positions"), opened(file) as data:
            sets = _FrameSets(metadata, builder)
            parser = expat.ParserCreate()
            parser.StartElementHandler = sets.start
            parser.ParseFile(data)
            sets.flush()
    return builder.recording()


READS = {
    "sportec": Provider(
        read,
        {
            "tracking": "the positions XML",
            "meta": "the match information XML",
            "events": "optional XML",
        },
    )
}
