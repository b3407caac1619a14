"""Stats Perform's MA25 tracking, in metres from a corner with y pointing down, and its MA1 file.

A line is `unix ms;ms in the period,period,status:kind,id,shirt,x,y;...:x,y,z;`.
"""

import numpy as np
import polars as pl

from models.match import Recording
from services.readers import streams
from services.readers.documents import opened, parsing
from services.readers.metadata import Metadata, find_meta, from_kloppy
from services.readers.sightings import Sightings, side_of
from services.readers.source import Provider, Source

WHAT = "Stats Perform's MA25"
_KEEPERS = 3  # added to a team's kind: 0 and 1 are home and away, 2 a referee
_PERSON = {"kind": pl.Int32, "id": pl.String, "shirt": pl.Int32, "x": pl.Float32, "y": pl.Float32}


def _metadata(source: Source) -> Metadata:
    from kloppy.infra.serializers.event.statsperform.parsers import get_parser

    if not (file := find_meta(source, rb"matchInfo")):
        return Metadata()
    with parsing([file], "Stats Perform's MA1"), opened(file) as data:
        parser = get_parser(data, "MA1")
        metadata, date = from_kloppy(parser.extract_lineups()), parser.extract_date()
    metadata.date = date and date.date()
    return metadata


def _add(lines: streams.Lines, sightings: Sightings) -> None:
    moment, people, ball = lines.text.str.split_exact(":", 2).struct.unnest()
    lines.refuse(people.is_null() | ~lines.text.str.contains(r"[;:]$"))
    _, clock, period = moment.str.replace(";", ",").str.split_exact(",", 2).struct.unnest()
    ball = ball.fill_null("").str.strip_chars(";").replace("", ",")
    xy = [lines.floats(value) for value in ball.str.split_exact(",", 1).struct.unnest()]
    time = lines.floats(clock, needed=True) / 1000
    sightings.add_frames(
        lines.floats(period, needed=True), time, np.stack(xy, 1).astype(np.float32)
    )

    rows, table = lines.people(people, _PERSON)
    kind = table["kind"].to_numpy()
    team = side_of(np.where(kind >= _KEEPERS, kind - _KEEPERS, kind), 0, 1)
    who = sightings.wearing(team, table["shirt"].to_numpy())
    sightings.identify(who, lambda at: table["id"][at])
    sightings.keepers(who[kind >= _KEEPERS])
    sightings.add(rows, who, table.select("x", "y").to_numpy(order="c"), streams.places(rows))


def read(source: Source) -> Recording:
    sightings = Sightings(source, _metadata(source))
    for file in source.with_role("tracking"):
        with parsing([file], WHAT):
            for lines in streams.text_lines(file, WHAT):
                _add(lines, sightings)
    return sightings.recording(origin="top-left")


READS = {
    "statsperform": Provider(
        read,
        {
            "tracking": "the MA25 text file",
            "meta": "MA1, as XML or JSON; optional without events",
            "events": "optional MA3",
        },
    )
}
