"""What events add to an ingest: synchronising a whole match's, and reading providers' feeds."""

from functools import partial
from importlib.resources import files
from io import BytesIO

from kloppy import datafactory, impect, statsperform, wyscout

from benchmarks.support.data import whole_match
from benchmarks.support.harness import report, seconds
from models.domain.match import EVENT_SCHEMA, Recording
from models.domain.options import Options
from models.domain.quality import Quality
from models.preparation.prepare import prepare
from testkit.reading import read

FEEDS = {
    "statsperform": (
        statsperform.load_event,
        ["statsperform_event_ma1.json", "statsperform_event_ma3.json"],
    ),
    "wyscout": (wyscout.load, ["wyscout_events_v3.json"]),
    "impect": (impect.load, ["impect_events.json", "impect_lineups.json"]),
    "datafactory": (datafactory.load, ["datafactory_events.json"]),
}


def _recording() -> Recording:
    match = read(*(path.read_bytes() for path in whole_match()), synchronise=False)
    frames, events = match.frames, match.events.select(EVENT_SCHEMA.names())
    return Recording(
        match.info.players, frames.period, frames.time, frames.positions, frames.ball, events
    )


def main() -> None:
    recording = _recording()
    off, on = (
        seconds(lambda o=options: prepare(recording, "soccer", o, Quality()), 5)  # type: ignore[misc]
        for options in (Options(synchronise=False), Options())
    )
    size = f"{len(recording.events):,} events, {len(recording.time):,} frames"
    report(f"preparing {size}", f"{on:.3f} s; {off:.3f} s unsynchronised")
    for name, (load, names) in FEEDS.items():
        sent = [(files("kloppy") / "tests/files" / file).read_bytes() for file in names]
        ours = seconds(partial(read, (), sent, provider=name))
        theirs = seconds(lambda: load(*map(BytesIO, sent)).to_records())  # noqa: B023
        report(
            f"{name} events, read and prepared", f"{ours:.2f} s; kloppy to records {theirs:.2f} s"
        )
