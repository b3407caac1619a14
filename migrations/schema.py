"""Bringing a database to this version's schema."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from services.core.errors import ConflictError
from services.storage.backend import Backend

_LOCK = int.from_bytes(b"offball")


def _config(db: Connection) -> Config:
    config = Config(attributes={"connection": db})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    return config


def _versions(db: Connection) -> tuple[str | None, str | None]:
    """Return the database's schema revision, and the one that this code needs."""
    scripts = ScriptDirectory.from_config(_config(db))
    current = MigrationContext.configure(db).get_current_revision()
    if current and current not in {script.revision for script in scripts.walk_revisions()}:
        raise ConflictError("the database was written by a newer version of offball; upgrade")
    return current, scripts.get_current_head()


def upgrade(backend: Backend, revision: str = "head") -> None:
    """Migrate in one transaction. Several processes may safely run this at once."""
    with backend.engine.connect() as db:
        if db.dialect.name == "sqlite":
            # SQLite alters a table by copying and dropping it, and the drop would cascade.
            db.exec_driver_sql("PRAGMA foreign_keys=0")
            db.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            from services.storage.postgres import lift_deadlines  # psycopg is slow to import.

            lift_deadlines(db)  # A slow migration is no sign of a frozen process or server.
            db.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_LOCK})")
        db.detach()  # The pool must never hand this connection out again.
        _versions(db)
        command.upgrade(_config(db), revision)
        db.commit()


def ensure_current(backend: Backend) -> None:
    """Set up an empty database. One that holds data is migrated only on request."""
    with backend.read() as db:
        current, head = _versions(db)
    if current is None:
        upgrade(backend)
    elif current != head:
        raise ConflictError("the database has an older schema; run `offball migrate`")
