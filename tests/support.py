"""What many tests need: shared data, simulated uploads, and reading files without a server."""

import json
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from models.domain.options import Options
from models.domain.quality import Quality
from models.preparation.prepare import prepare
from models.simulation import simulate
from models.sports import SPORTS
from services.core.settings import Settings
from services.matches import exports
from services.readers.parsing.source import File, Source
from services.readers.recordings import read_recording

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"


def shared(path):
    if not (SHARED / path).exists():
        pytest.skip(f"../shared/{path} is absent; it is outside data, and not in this repository")
    return SHARED / path


def conformance(name):
    return json.loads(shared(f"conformance/{name}.json").read_text())


@cache
def simulated_files(sport="soccer", seconds=20, seed=0, periods=1):
    """As httpx's `files`."""
    match = simulate(sport, seconds, seed=seed, periods=periods)
    tracking = exports.tracking_table(match, match.players, simulated=True)
    events = exports.events_table(match.events, simulated=True)
    return (
        ("tracking", ("tracking.csv", exports.encode(tracking, "csv"))),
        ("events", ("events.csv", exports.encode(events, "csv"))),
    )


def post_match(client, files=None, sport="soccer", **fields):
    """The ingest job."""
    files = list(files or simulated_files(sport))
    return client.request(
        "POST", "/v1/matches", data={"sport": sport, **fields}, files=files
    ).json()


def upload(client, files=None, sport="soccer", **fields):
    """The match's id."""
    return client.wait(post_match(client, files, sport, **fields))["match_id"]


def read(
    tracking,
    events=(),
    meta=(),
    sport="soccer",
    provider="common",
    event_provider=None,
    limits=None,
    **options,
):
    """A prepared match. Each role is a file's content, as text or bytes, or a list of them."""
    options, quality, files = Options(**options), Quality(), []
    with TemporaryDirectory() as folder:
        for role, contents in (("tracking", tracking), ("events", events), ("meta", meta)):
            for content in [contents] if isinstance(contents, str | bytes) else contents:
                path = Path(folder) / str(len(files))
                path.write_bytes(content.encode() if isinstance(content, str) else content)
                files.append(File(role, f"{role}{len(files)}", path))
        source = Source(files, SPORTS[sport], options, Settings(**limits or {}), quality)
        return prepare(read_recording(source, provider, event_provider), sport, options, quality)
