"""A reader's own result, before any preparation."""

from pathlib import Path
from tempfile import TemporaryDirectory

from models.options import Options
from models.quality import Quality
from models.sports import SPORTS
from services.readers.providers import PROVIDERS
from services.readers.source import File, Source
from services.settings import Settings


def recording(provider, tracking, meta=(), events=(), limits=None, **options):
    """And its findings. Each role is a file's content, as text or bytes, or a list of them."""
    quality, files = Quality(), []
    with TemporaryDirectory() as folder:
        for role, contents in (("tracking", tracking), ("meta", meta), ("events", events)):
            for content in [contents] if isinstance(contents, str | bytes) else contents:
                path = Path(folder) / str(len(files))
                path.write_bytes(content.encode() if isinstance(content, str) else content)
                files.append(File(role, f"{role}{len(files)}", path))
        limits = Settings(**limits or {})
        source = Source(files, SPORTS["soccer"], Options(**options), limits, quality)
        return PROVIDERS[provider].read(source), quality.root
