"""One stream within one API process: its connections, and what they sent that is not yet stored."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from services.core.errors import LimitError
from services.live.messages import Items
from services.live.outbox import SENDER_BACKLOG, Outbox
from services.live.presence import Admission
from services.live.session import Outcome, Session
from services.live.store import Unsaved
from services.live.updates import Update, message
from services.storage.backend import Backend
from services.tenants.keys import Caller

MOST_UNSAVED = 16_000_000  # bytes, beyond which senders wait for the database
QUICK = 0.005  # s of work that may be done in the event loop, since a thread adds to the delay
FEW = 4  # frames
# When a stream is ending, a connection has sent all that it had once it has made one such pause,
# or has paused for that long in all. One that never pauses is cut off in the end.
PAUSE, PAUSES, LONGEST_DRAIN = 0.1, 1.0, 60.0


@dataclass(eq=False)
class LiveConnection:
    id: str
    key: str = field(repr=False)
    caller: Caller
    writes: bool  # It may still send frames and events.
    outbox: Outbox = field(default_factory=Outbox)
    sends: bool = False  # It has sent frames.
    gone: bool = False
    received: int = 0  # messages
    handled: int = 0  # It is owed an acknowledgement of this many messages, once they are stored.
    acknowledged: int = 0
    waiting_since: float | None = None
    waited: float = 0  # s since the stream began to end

    def has_drained(self, ending_since: float) -> bool:
        now = time.monotonic()
        if self.waiting_since is None:
            return now - ending_since >= LONGEST_DRAIN
        return now - max(self.waiting_since, ending_since) >= PAUSE or self.waited >= PAUSES

    def dismiss(self, status: int, detail: str) -> None:
        self.writes = False
        if not self.outbox.close_code:
            self.outbox.drop_frames()
            self.outbox.refuse(status, detail)
            self.outbox.close(4000 + status)


class Feed:
    def __init__(self, backend: Backend, tenant: str, admission: Admission) -> None:
        self.id, self.spec, self.tenant = admission.stream.id, admission.spec, tenant
        self.usage = admission.usage
        self.connections: list[LiveConnection] = []
        self.session: Session | None = None
        self.unsaved = Unsaved()
        self.ending_since: float | None = None
        self.lock = asyncio.Lock()  # A session does one thing at a time.
        self.room = asyncio.Event()
        self._backend = backend
        self._quick = False

    @property
    def token(self) -> str | None:
        """This is the claim on the stream, if its frames are sent to this process."""
        return self.session.token if self.session else None

    def deliver(self, updates: list[Update]) -> None:
        for connection in self.connections:
            connection.outbox.offer(updates)

    def _timed(self, work: Callable[[list[bytes]], Outcome], lines: list[bytes]) -> Outcome:
        began = time.thread_time()
        try:
            outcome = work(lines)
        except LimitError:
            raise
        except Exception:
            self.session = None  # It would take these frames for repeats when they come again.
            raise
        if outcome.updates:
            self._quick = time.thread_time() - began < QUICK
        return outcome

    async def take(self, connection: LiveConnection, items: Items) -> Outcome:
        """Work on frames or events, and keep them to be stored."""
        frames = items.kind == "frames"
        while self.unsaved.size > MOST_UNSAVED:
            self.room.clear()
            await self.room.wait()
        async with self.lock:
            if self.session is None or (frames and not self.token):
                self.session = await asyncio.to_thread(
                    Session, self._backend, self.id, self.spec, frames
                )
                self._quick = False
            work = self.session.add_frames if frames else self.session.add_events
            if frames and self._quick and len(items.lines) <= FEW:
                outcome = self._timed(work, items.lines)
            else:
                outcome = await asyncio.to_thread(self._timed, work, items.lines)
            self.unsaved.extend(outcome.unsaved)
            if frames:
                connection.sends, connection.outbox.backlog = True, SENDER_BACKLOG
            self.deliver(outcome.updates)
        return outcome

    def acknowledge(self, counts: dict[LiveConnection, int], **stored: float | None) -> None:
        for connection, count in counts.items():
            if count > connection.acknowledged:
                connection.acknowledged = count
                connection.outbox.tell(message("ack", messages=count, **stored))
