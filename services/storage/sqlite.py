"""SQLite's connections and files, which must never fill their disk."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, create_engine, event, make_url

from services.core.errors import ConflictError

OLDEST = (3, 35)  # The ledger's statements need RETURNING.
RESERVE = 16 << 20  # Large writes leave this many bytes of the disk to the ledger and the broker.
_SMALL_WRITE = 128 << 10
_LOG_BYTES = 64 << 20
_BUSY_SECONDS = 60
_SPARE_PAGES = 128  # A page has 8 kB.
_PAGES_AT_ONCE = 8192


def file_of(engine: Engine) -> Path:
    return Path(str(engine.url.database))


def keep_private(url: str) -> None:
    """Create the database's file for its owner alone, or close it if everyone may read it."""
    file = Path(str(make_url(url).database))
    with suppress(OSError):  # SQLite reports whatever keeps it from opening the file.
        # Closing a file that SQLite has open would drop its locks, so only a new one is opened.
        file.touch(0o600, exist_ok=False)
    for suffix in ("", "-wal", "-shm"):
        with suppress(OSError):
            if (part := Path(f"{file}{suffix}")).stat().st_mode & 0o004:
                part.chmod(0o600)


def refuse_misplaced(data_dir: Path) -> None:
    """Version 0.1.0 read `?` and `%` in the folder's path as parts of a URL."""
    meant = data_dir.resolve() / "offball.db"
    used = Path(str(make_url(f"sqlite:///{meant}").database))
    if used.is_file() and not meant.exists():
        raise ConflictError(
            f"an earlier version may have kept this folder's data in {used}; "
            f"move that file to {meant}, and likewise its -wal file if it has one"
        )


def connect(url: str) -> Engine:
    if sqlite3.sqlite_version_info < OLDEST:
        raise ConflictError(
            f"this Python has SQLite {sqlite3.sqlite_version}, and offball needs 3.35 or later; "
            "upgrade it, or name a Postgres database in OFFBALL_DATABASE_URL"
        )
    engine = create_engine(
        url, connect_args={"timeout": _BUSY_SECONDS}, max_overflow=-1, hide_parameters=True
    )
    event.listen(engine, "do_connect", lambda *_: keep_private(url))

    @event.listens_for(engine, "connect")
    def _configure(connection: Any, _: Any) -> None:
        is_new = not connection.execute("PRAGMA page_count").fetchone()[0]
        layout = ("page_size=8192", "auto_vacuum=INCREMENTAL") if is_new else ()
        log = ("journal_mode=WAL", f"journal_size_limit={_LOG_BYTES}", "synchronous=FULL")
        for pragma in (*layout, *log, "foreign_keys=1"):
            connection.execute(f"PRAGMA {pragma}")

    return engine


def free_bytes(engine: Engine) -> int:
    return shutil.disk_usage(file_of(engine).parent).free


def limit_growth(connection: Connection) -> None:
    """Make the next transaction fail as on a full disk, while there is still room to recover.

    A new page is written twice: to the log, and later to the file. A log that has no room to be
    copied can never be emptied.
    """
    db: Any = connection.connection.driver_connection
    pages = db.execute("PRAGMA page_count").fetchone()[0]
    page_size = db.execute("PRAGMA page_size").fetchone()[0]
    uncopied = max(0, pages * page_size - file_of(connection.engine).stat().st_size)
    growth = max(_SMALL_WRITE, (free_bytes(connection.engine) - uncopied - RESERVE) // 2)
    db.execute(f"PRAGMA max_page_count={min(pages + growth // page_size, 2**31 - 1)}").fetchone()


@contextmanager
def _upkeep(engine: Engine) -> Iterator[Any]:
    """Yield a connection for work that soon gives way to others, as the next sweep repeats it."""
    with closing(engine.raw_connection()) as pooled, suppress(sqlite3.OperationalError):
        db: Any = pooled.driver_connection
        db.execute("PRAGMA busy_timeout=200")
        try:
            yield db
        finally:
            db.execute(f"PRAGMA busy_timeout={_BUSY_SECONDS * 1000}")


def empty_log(engine: Engine) -> None:
    """The write-ahead log keeps its size after a transaction, even one that failed."""
    with _upkeep(engine) as db:
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()


def trim_log(engine: Engine) -> None:
    """Empty the log if it is large, or if its room is needed."""
    with suppress(FileNotFoundError):
        size = Path(f"{file_of(engine)}-wal").stat().st_size
        if size > _LOG_BYTES or free_bytes(engine) < RESERVE + 2 * size:
            empty_log(engine)


def shrink(engine: Engine) -> None:
    """Give some free pages back to the file system."""
    with _upkeep(engine) as db:
        if db.execute("PRAGMA freelist_count").fetchone()[0] > _SPARE_PAGES:
            # Each page that moves passes through the log, so a full disk is freed in small steps.
            pages = min(_PAGES_AT_ONCE, max(_SPARE_PAGES, free_bytes(engine) // (4 * 8192)))
            # `execute` would stop at the first page.
            db.executescript(f"PRAGMA incremental_vacuum({pages}); PRAGMA wal_checkpoint(TRUNCATE)")
