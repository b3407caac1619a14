"""Reads and prepares a match without a server."""

from pathlib import Path
from tempfile import TemporaryDirectory

from models.domain.options import Options
from models.domain.quality import Quality
from models.preparation.prepare import prepare
from models.sports import SPORTS
from services.core.settings import Settings
from services.readers.parsing.source import File, Source
from services.readers.recordings import read_recording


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
