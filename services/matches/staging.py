"""Writes a large upload to SQLite in short transactions, since SQLite has one writer at a time.

The files belong to a row of no tenant, until the transaction that accepts them makes it their job.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO

from sqlalchemy import delete, insert

from services.jobs import ledger
from services.storage import sqlite, tables, uploads
from services.storage.backend import Backend
from services.storage.database import Now, new_id

LIFE_SECONDS = 900  # The sweep then removes what a killed process had staged.


def is_needed(backend: Backend, size: int) -> bool:
    """On a disk that it might fill, an upload is one transaction, which fails without a trace."""
    if backend.engine.dialect.name != "sqlite" or size <= uploads.PIECE:
        return False
    return sqlite.free_bytes(backend.engine) > 4 * (size + sqlite.RESERVE)


def _write(backend: Backend, job_id: str, number: int, content: IO[bytes]) -> None:
    position = 0
    while data := content.read(uploads.PIECE):
        row = {"job_id": job_id, "file": number, "position": position, "data": data}
        with backend.write() as db:
            db.execute(insert(tables.uploads), row)
            written = time.monotonic()
        position += len(data)
        # Waiting writers poll for the lock, so they need a gap in which to find it free.
        time.sleep(min(time.monotonic() - written, 0.02))


@contextmanager
def staged(backend: Backend, files: Sequence[IO[bytes]]) -> Iterator[str]:
    """Yield the id for the files' job. They are dropped unless the block adds that job."""
    row = {"id": (job_id := new_id()), "tenant": "", "kind": "ingest", "spec": ""}
    times = {"created_at": Now(), "due_at": Now() + LIFE_SECONDS}
    with backend.write() as db:
        db.execute(insert(tables.jobs).values(**row, **times, status=ledger.STAGED))
    try:
        for number, content in enumerate(files):
            _write(backend, job_id, number, content)
        yield job_id
    finally:
        with backend.write() as db:
            db.execute(delete(tables.jobs).filter_by(id=job_id, status=ledger.STAGED))
