"""An upload's files: what was said of them, and fetching them from storage to be read."""

from collections.abc import Callable
from pathlib import Path

from pydantic import BaseModel

from models.domain.options import Options
from models.sports import SportName
from services.readers.feeds.event_providers import EventProviderName
from services.readers.parsing import packing
from services.readers.parsing.source import File, FileRole
from services.readers.registry import ProviderName
from services.storage import uploads
from services.storage.backend import Backend


class SentFile(BaseModel):
    role: FileRole
    name: str
    digest: str | None = None  # taken only where it may be compared
    kept_from: tuple[str, int] | None = None  # the job that holds it, and its number there


class Upload(BaseModel):
    sport: SportName
    provider: ProviderName
    event_provider: EventProviderName | None = None
    options: Options
    files: list[SentFile]


def fetch(
    backend: Backend,
    job_id: str,
    upload: Upload,
    folder: Path,
    report: Callable[[float], None] = lambda _: None,
) -> list[File]:
    """Unpack the files into `folder`. Progress reaches 0.2 here, and 0.6 as they are read."""
    files = []
    unpacked_bytes = read_bytes = 0

    def on_read(size: int) -> None:
        nonlocal read_bytes
        read_bytes += size
        report(0.2 + 0.4 * min(read_bytes / unpacked_bytes, 1))

    for number, sent in enumerate(upload.files):
        file = File(sent.role, sent.name, folder / str(number), on_read)
        with backend.read() as db:
            uploads.fetch(db, *sent.kept_from or (job_id, number), file.path)
        unpacked_bytes = packing.unpack(
            file.path, file.name, unpacked_bytes, backend.settings.max_unpacked_bytes
        )
        files.append(file)
        report(0.2 * len(files) / len(upload.files))
    return files
