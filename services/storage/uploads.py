"""Uploaded files, kept in the database as they were sent, so that hosts share no disk."""

from collections.abc import Iterator
from pathlib import Path
from typing import IO

from isal import igzip, isal_zlib
from sqlalchemy import Connection, insert, select

from models.types import InputError
from services.errors import LimitError
from services.storage.tables import uploads

PIECE = 4 << 20
_GZIP = b"\x1f\x8b"


def store(db: Connection, job_id: str, number: int, content: IO[bytes]) -> None:
    position = 0
    while data := content.read(PIECE):
        row = {"job_id": job_id, "file": number, "position": position, "data": data}
        db.execute(insert(uploads), row)
        position += len(data)


def _pieces(db: Connection, job_id: str, number: int) -> Iterator[bytes]:
    query = select(uploads.c.data).where(uploads.c.job_id == job_id, uploads.c.file == number)
    query, position = query.execution_options(binary=True), 0
    while data := db.scalar(query.where(uploads.c.position == position)):
        position += len(data)
        yield data


def fetch(db: Connection, job_id: str, number: int, path: Path) -> None:
    with path.open("wb") as out:
        out.writelines(_pieces(db, job_id, number))


def unpack(path: Path, name: str, used: int, limit: int) -> int:
    """Gunzip the file in place if need be. Return the bytes used so far, this file's included."""
    unpacked = path.with_suffix(".unpacked")
    with path.open("rb") as raw:
        zipped = raw.peek(2).startswith(_GZIP)
        if zipped:
            try:
                with igzip.open(raw) as data, unpacked.open("wb") as out:
                    while out.tell() <= limit - used and out.write(data.read(PIECE)):
                        pass
            except (EOFError, igzip.BadGzipFile, isal_zlib.error) as error:  # type: ignore[misc]
                raise InputError(
                    f"{name}: is a damaged or cut-short gzip file ({error})"
                ) from error
    if zipped:
        unpacked.replace(path)
    used += path.stat().st_size
    if used > limit:
        raise LimitError(
            f"{name}: the upload unpacks to too many bytes", limit, "max_unpacked_bytes"
        )
    return used
