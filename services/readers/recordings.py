"""An upload's recording: one provider's tracking, with its own events or another's."""

from dataclasses import replace

from models.domain.match import Recording
from models.domain.types import InputError
from services.readers.feeds.event_providers import (
    EVENT_PROVIDERS,
    events_alone,
    sends_own_events,
    with_events,
)
from services.readers.gps import vendors
from services.readers.gps.clips import is_sportscode
from services.readers.gps.video import with_coded_events
from services.readers.parsing.source import FileRole, Source
from services.readers.registry import PROVIDERS
from services.readers.screening.screen import screen
from services.readers.unused_options import note_unused_options


def _vendor(provider: str) -> str:
    """`metrica_epts` has `metrica`'s events."""
    return provider.partition("_")[0]


def check_roles(provider: str, event_provider: str | None, roles: set[FileRole]) -> None:
    """A provider of both tracking and events may send its events alone."""
    needed = next(iter(PROVIDERS[provider].files))
    if needed not in roles and not (_vendor(provider) in EVENT_PROVIDERS and "events" in roles):
        raise InputError(f"{needed}: at least one file is needed")
    if "tracking" not in roles and event_provider not in (None, _vendor(provider)):
        raise InputError("event_provider: is for events beside tracking; set `provider` alone")


def read_recording(source: Source, provider: str, event_provider: str | None) -> Recording:
    events = source.with_role("events")
    coded = False
    if events and source.with_role("tracking"):
        if event_provider is None and sends_own_events(_vendor(provider), source):
            event_provider = _vendor(provider)
        elif event_provider is None and any(map(is_sportscode, events)):
            event_provider = "sportscode"
        coded = event_provider == "sportscode" or (
            provider in vendors.READS and event_provider not in EVENT_PROVIDERS
        )
    recording = screen(_read(source, provider, event_provider), source)
    note_unused_options(source, provider, coded, recording)
    return recording


def _read(source: Source, provider: str, event_provider: str | None) -> Recording:
    reader = PROVIDERS[provider]
    if next(iter(reader.files)) != "tracking":
        return reader.read(source)
    if not source.with_role("tracking"):
        return events_alone(_vendor(provider), source)
    events = source.with_role("events")
    tracking = replace(source, files=[file for file in source.files if file.role != "events"])
    if events and event_provider in EVENT_PROVIDERS:
        if "meta" not in reader.files:  # The meta files are then the events' alone.
            tracking = replace(source, files=source.with_role("tracking"))
        return with_events(event_provider, reader.read(tracking), source)
    if events and event_provider == "sportscode" and provider not in vendors.READS:
        return with_coded_events(reader.read(tracking), source)
    try:
        return reader.read(source)
    except InputError as error:
        at_fault = replace(source, files=[f for f in events if str(error).startswith(f.name)])
        if likely := [name for name in EVENT_PROVIDERS if sends_own_events(name, at_fault)]:
            hint = f"If these are {likely[0]}'s events, send event_provider={likely[0]}"
            raise InputError(f"{error}. {hint}") from error
        raise
