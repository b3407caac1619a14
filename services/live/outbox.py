"""What waits to be sent on one connection. Nobody else waits for it."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from itertools import count

from models.domain.types import InputError
from services.core.errors import ConflictError, NotFoundError
from services.live.presence import OUTAGES
from services.live.subscriptions import Subscription
from services.live.updates import Update, message

# A connection that is this many frames behind the latest message skips the oldest.
WATCHER_BACKLOG = 100
SENDER_BACKLOG = 5000
MOST_NOTICES = 2500


class Outbox:
    def __init__(self) -> None:
        self.subscription: Subscription | None = None
        self.backlog = WATCHER_BACKLOG
        self.close_code: int | None = None
        self._order = count()
        self._notices: deque[tuple[int, str]] = deque(maxlen=MOST_NOTICES)
        self._updates: deque[tuple[int, Update]] = deque()
        self._waiting = self._skipped = 0
        self._ready = asyncio.Event()

    def tell(self, text: str) -> None:
        """Queue a message that is not skipped with the frames around it."""
        self._notices.append((next(self._order), text))
        self._ready.set()

    def refuse(self, status: int, detail: str, **more: int) -> None:
        self.tell(message("error", status=status, detail=detail, **more))

    def close(self, code: int) -> None:
        """End the connection once all that is queued has been sent."""
        self.close_code = self.close_code or code
        self._ready.set()

    def offer(self, updates: list[Update]) -> None:
        if self.close_code:
            return
        while self._waiting > self.backlog:
            skipped = len(self._updates.popleft()[1].answers)
            self._waiting -= skipped
            self._skipped += skipped
        for update in updates:
            self._updates.append((next(self._order), update))
            self._waiting += len(update.answers)
            for alert in self.subscription.alerts(update) if self.subscription else ():
                self.tell(alert)
        self._ready.set()

    def drop_frames(self) -> None:
        self._updates.clear()
        self._waiting = 0

    async def messages(self) -> AsyncIterator[str]:
        while True:
            notices, updates = self._notices, self._updates
            if notices and (not updates or notices[0][0] < updates[0][0]):
                yield notices.popleft()[1]
            elif updates:
                update = updates.popleft()[1]
                self._waiting -= len(update.answers)
                if skipped := self._skipped:
                    self._skipped = 0
                    yield message("skipped", frames=skipped)
                if self.subscription is None:
                    for answer in update.answers:
                        yield answer
                else:
                    async for text in self._subscribed(self.subscription, update):
                        yield text
            elif self.close_code:
                return
            else:
                self._ready.clear()
                await self._ready.wait()

    async def _subscribed(self, subscription: Subscription, update: Update) -> AsyncIterator[str]:
        for row in range(len(update.answers)):
            yield subscription.frame(update, row)
            for work in subscription.extras(update, row):
                try:
                    if text := await asyncio.to_thread(work):
                        yield text
                except (InputError, NotFoundError, ConflictError) as error:
                    yield message("error", status=409, detail=f"subscribe: {error}")
                except OUTAGES:
                    yield message("error", status=503, detail="the database is unavailable")
