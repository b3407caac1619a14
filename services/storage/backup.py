"""A copy of a SQLite database, made while the service runs."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from sqlalchemy import make_url

from services.core.errors import ConflictError
from services.core.settings import Settings


def _copy(source: Path, target: Path) -> None:
    """Copy a database as of one moment. The copy gets its name only once it is whole."""
    if target.exists():
        raise ConflictError(f"{target} exists, and is not overwritten")
    partial = target.with_name(f"{target.name}.partial")
    partial.unlink(missing_ok=True)
    partial.touch(0o600)
    try:
        with closing(sqlite3.connect(f"{source.resolve().as_uri()}?mode=ro", uri=True)) as db:
            db.execute("SELECT version_num FROM alembic_version")
            db.execute("VACUUM INTO ?", [str(partial.resolve())])
        with partial.open("rb") as written:
            os.fsync(written.fileno())  # VACUUM INTO does not promise to sync.
        partial.rename(target)
    except sqlite3.Error as error:
        raise ConflictError(f"cannot copy {source} as an offball database: {error}") from error
    finally:
        partial.unlink(missing_ok=True)


def _database(settings: Settings, tool: str) -> Path:
    url = make_url(settings.database)
    if url.get_backend_name() != "sqlite":
        raise ConflictError(f"for Postgres, use {tool}; see docs/operations.md")
    return Path(str(url.database))


def back_up(settings: Settings, target: Path) -> None:
    _copy(_database(settings, "pg_dump"), target)


def restore(settings: Settings, source: Path) -> None:
    target = _database(settings, "pg_restore")
    # SQLite would replay the log of a database that has been removed over the restored one.
    if leftovers := sorted(target.parent.glob(f"{target.name}-*")):
        raise ConflictError(f"{leftovers[0]} exists; restore into a new data directory")
    target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    _copy(source, target)
