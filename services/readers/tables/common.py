"""The common schema, as CSV, Parquet or JSON."""

from models.domain.match import Recording
from models.domain.options import Origin, Unit
from services.readers.parsing.formats import Sheet, open_sheet
from services.readers.parsing.source import Provider, Source
from services.readers.tables.clock import restart_clock
from services.readers.tables.coordinates import Axes, to_metres
from services.readers.tables.events import with_events
from services.readers.tables.long_table import is_long, read_long
from services.readers.tables.merge import merge
from services.readers.tables.tracking import FileTracks, read_tracks


def usual_origin(source: Source) -> Origin:
    return "corner" if source.options.unit == "normalized" else "centre"


def read(source: Source) -> Recording:
    sheets = [open_sheet(file, ("Period", "period_id")) for file in source.with_role("tracking")]
    return read_sheets(sheets, "m", usual_origin(source), source)


def read_sheets(sheets: list[Sheet], unit: Unit, origin: Origin, source: Source) -> Recording:
    """Reads any tracking that can take the common headers. The options override the axes."""
    tracks = [(read_long if is_long(sheet) else read_tracks)(sheet, source) for sheet in sheets]
    return from_tracks(tracks, unit, origin, source)


def from_tracks(tracks: list[FileTracks], unit: Unit, origin: Origin, source: Source) -> Recording:
    unused = len(source.with_role("meta"))
    source.quality.note("meta", "dropped", unused, "meta files, which this provider does not use")
    axes = Axes.of(source.options.unit or unit, source.options.origin or origin, source.pitch)
    recording, starts = restart_clock(merge(tracks, source), source)
    to_metres(recording, axes, source)

    return with_events(recording, tracks[0], starts, axes, source)


READS = {
    "common": Provider(
        read,
        {
            "tracking": "CSV, Excel, Parquet or JSON, wide or long: one file, or home and away",
            "events": "optional",
        },
    )
}
