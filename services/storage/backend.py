"""What every use case works with: the settings, the database and the broker."""

from contextlib import AbstractContextManager
from functools import cached_property
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from services.core.settings import Settings
from services.storage.database import connect

if TYPE_CHECKING:
    from services.storage.broker import Broker


class Backend:
    """Each process has one backend, which must not be used on both sides of a fork."""

    def __init__(self, settings: Settings, worker: str = "") -> None:
        self.settings = settings
        self.worker = worker  # This is the id of the worker that the process is part of.
        self.engine = connect(settings)
        self._reader = self.engine.execution_options(isolation_level="AUTOCOMMIT")

    def read(self) -> Connection:
        return self._reader.connect()

    def write(self) -> AbstractContextManager[Connection]:
        """Begin a transaction, which is committed when the block ends."""
        return self.engine.begin()

    @cached_property
    def broker(self) -> "Broker":
        from services.storage.broker import (
            Broker,  # Celery is slow to import, and managing keys needs none
        )

        return Broker(self.settings)
