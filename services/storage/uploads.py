"""Uploaded files, kept in the database as they were sent, so that hosts share no disk."""

from collections.abc import Iterator
from pathlib import Path
from typing import IO

from sqlalchemy import Connection, insert, select

from services.storage.tables import uploads

PIECE = 4 << 20


def store(db: Connection, job_id: str, number: int, content: IO[bytes]) -> None:
    position = 0
    while data := content.read(PIECE):
        row = {"job_id": job_id, "file": number, "position": position, "data": data}
        db.execute(insert(uploads), row)
        position += len(data)


def _pieces(db: Connection, job_id: str, number: int) -> Iterator[bytes]:
    query = select(uploads.c.data).where(uploads.c.job_id == job_id, uploads.c.file == number)
    query = query.execution_options(binary=True)
    position = 0
    while data := db.scalar(query.where(uploads.c.position == position)):
        position += len(data)
        yield data


def fetch(db: Connection, job_id: str, number: int, path: Path) -> None:
    with path.open("wb") as out:
        out.writelines(_pieces(db, job_id, number))
