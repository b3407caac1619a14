"""Opening the database for a command, with an operator's mistakes as one-line messages."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

if TYPE_CHECKING:
    from services.core.settings import Settings
    from services.storage.backend import Backend

DataDir = Annotated[
    Path,
    typer.Option(
        envvar="OFFBALL_DATA_DIR", help="Where SQLite keeps the data, if no database is named."
    ),
]
DATA_DIR = Path("offball-data")


def fail(message: str) -> NoReturn:
    typer.echo(f"offball: {message}", err=True)
    raise typer.Exit(1)


@contextmanager
def configured(data_dir: Path) -> Iterator["Settings"]:
    from pydantic import ValidationError
    from sqlalchemy.exc import ArgumentError, DatabaseError

    from models.domain.types import InputError
    from services.core.errors import ConflictError, NotFoundError
    from services.core.settings import Settings

    try:
        settings = Settings(data_dir=data_dir)
    except ValidationError as error:
        fail("; ".join(f"OFFBALL_{e['loc'][0]}".upper() + f": {e['msg']}" for e in error.errors()))
    try:
        yield settings
    except ArgumentError:
        fail("OFFBALL_DATABASE_URL: must look like postgresql://user:password@host/database")
    except DatabaseError as error:
        fail(f"cannot use the database: {str(error.orig).splitlines()[0]}")
    except (ConflictError, InputError, NotFoundError, OSError) as error:
        fail(str(error))


@contextmanager
def opened(data_dir: Path, migrate: bool = False) -> Iterator["Backend"]:
    from migrations import schema
    from services.storage.backend import Backend
    from services.storage.sqlite import refuse_misplaced

    with configured(data_dir) as settings:
        if not settings.database_url:
            refuse_misplaced(data_dir)
        if not (migrate or settings.database_url or data_dir.exists()):
            # In the wrong folder, a key would go into a database that no service reads.
            typer.echo(f"offball: starting a new database in {data_dir.resolve()}", err=True)
        if not (settings.database_url and settings.broker_url):
            data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        backend = Backend(settings)
        if migrate:
            schema.upgrade(backend)
        else:
            schema.ensure_current(backend)
        yield backend
