"""kombu's SQL transport, made cheap to poll and safe to keep open."""

from queue import Empty
from typing import Any

from kombu.transport import sqlalchemy as sql
from sqlalchemy import text

_WAITING = text(
    "SELECT 1 FROM kombu_message JOIN kombu_queue ON kombu_queue.id = queue_id "
    "WHERE visible AND name = :queue LIMIT 1"
)


class Channel(sql.Channel):
    def _get(self, queue: str, timeout: object = None) -> Any:
        """kombu takes the write lock even to find a queue empty."""
        with self.session.bind.connect() as db:
            if not db.scalar(_WAITING, {"queue": queue}):
                raise Empty
        return super()._get(queue)  # type: ignore[no-untyped-call]

    def close(self) -> None:
        """kombu leaves the session open, until its pool has no connection left."""
        super().close()  # type: ignore[no-untyped-call]
        if self._session is not None:
            self._session.close()


class Transport(sql.Transport):
    Channel = Channel
