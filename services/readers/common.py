"""The common schema, as CSV, Parquet or JSON."""

from dataclasses import replace

import polars as pl

from models.match import Recording
from models.options import Origin, Unit
from services.errors import LimitError
from services.readers.clock import restart_clock
from services.readers.coordinates import Axes, to_metres
from services.readers.events import read_events
from services.readers.formats import Sheet, open_sheet
from services.readers.merge import merge
from services.readers.source import Provider, Source
from services.readers.tracking import read_tracks


def read(source: Source) -> Recording:
    sheets = [open_sheet(file) for file in source.with_role("tracking")]
    origin: Origin = "corner" if source.options.unit == "normalized" else "centre"
    return read_sheets(sheets, "m", origin, source)


def read_sheets(sheets: list[Sheet], unit: Unit, origin: Origin, source: Source) -> Recording:
    """For any provider whose tracking can take the common headers. Options override the axes."""
    unused = len(source.with_role("meta"))
    source.quality.note("meta", "dropped", unused, "meta files, which this provider does not use")
    axes = Axes.of(source.options.unit or unit, source.options.origin or origin, source.pitch)
    tracks = [read_tracks(sheet, source) for sheet in sheets]
    recording, starts = restart_clock(merge(tracks, source), source)
    to_metres(recording, axes, source)

    tables = [recording.events]
    for file in source.with_role("events"):
        tables.append(read_events(open_sheet(file), recording, tracks[0], starts, axes, source))
        if sum(map(len, tables)) > source.limits.max_events:
            raise LimitError(
                f"{file.name}: too many events", source.limits.max_events, "max_events"
            )
    events = pl.concat(tables).sort("period", "start_time", maintain_order=True)
    distinct = events.unique(keep="first", maintain_order=True)
    source.quality.note("event_repeats", "dropped", len(events) - len(distinct), "repeated events")
    return replace(recording, events=distinct)


READS = {
    "common": Provider(
        read, {"tracking": "CSV, Parquet or JSON: one file, or home and away", "events": "optional"}
    )
}
