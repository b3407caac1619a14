"""A reader's own result, before any preparation."""

from pathlib import Path
from tempfile import TemporaryDirectory

from models.domain.options import Options
from models.domain.quality import Quality
from models.sports import SPORTS
from services.core.settings import Settings
from services.readers.parsing.source import File, Source
from services.readers.registry import PROVIDERS


def recording_of(provider, roles, limits=None, **options):
    """And its findings. `roles` has each file's, by its path."""
    files = [File(role, f"{role}{at}", path) for at, (path, role) in enumerate(roles.items())]
    quality, limits = Quality(), Settings(**limits or {})
    source = Source(files, SPORTS["soccer"], Options(**options), limits, quality)
    return PROVIDERS[provider].read(source), quality.root


def recording(provider, tracking, meta=(), events=(), **options):
    """Each role is a file's content, as text or bytes, or a list of them."""
    roles = {}
    with TemporaryDirectory() as folder:
        for role, contents in (("tracking", tracking), ("meta", meta), ("events", events)):
            for content in [contents] if isinstance(contents, str | bytes) else contents:
                path = Path(folder) / str(len(roles))
                path.write_bytes(content.encode() if isinstance(content, str) else content)
                roles[path] = role
        return recording_of(provider, roles, **options)
