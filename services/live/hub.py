"""The live connections of one API process, and the loop that stores what they send."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Row, select

from models.domain.types import InputError
from services.core.errors import NotFoundError, StorageError
from services.live import messages, presence, store
from services.live.feed import Feed, LiveConnection
from services.live.presence import OUTAGES
from services.live.relay import Relay
from services.live.store import Unsaved
from services.live.subscriptions import Subscription
from services.live.updates import Update, message
from services.storage.backend import Backend
from services.storage.tables import streams
from services.tenants import keys, limits
from services.tenants.keys import Caller
from services.tenants.limits import Usage

SAVE_EVERY = 0.5  # s
SAVE_WHEN_ENDING = 0.05  # s
CHECK_EVERY = 1.0  # s between renewals of the connections, and checks of their keys and limits
NORMAL, TRY_AGAIN = 1000, 1013  # These are WebSocket's own codes for closing.

_STATE = select(
    *streams.c["id", "status", "sender", "frames", "events", "period", "time", "job_id", "match_id"]
)

log = logging.getLogger(__name__)

# This takes so many frames from a tenant's allowance, or else gives the seconds until it can.
Throttle = Callable[[str, float, int], float]


@dataclass
class _Round:
    """This is what one transaction is to store, and then what it found."""

    unsaved: dict[Feed, Unsaved] = field(default_factory=dict)
    tokens: dict[Feed, str | None] = field(default_factory=dict)
    counts: dict[Feed, dict[LiveConnection, int]] = field(default_factory=dict)
    finished: list[str] = field(default_factory=list)
    gone: list[LiveConnection] = field(default_factory=list)
    checked: list[LiveConnection] = field(default_factory=list)

    refused: set[Feed] = field(default_factory=set)
    rows: dict[str, Row[Any]] = field(default_factory=dict)
    revoked: set[str] = field(default_factory=set)
    usage: dict[str, Usage] = field(default_factory=dict)


class Hub:
    def __init__(self, backend: Backend, throttle: Throttle) -> None:
        self._backend, self._throttle = backend, throttle
        self._feeds: dict[str, Feed] = {}
        self._relay: Relay | None = None
        self._task: asyncio.Task[None] | None = None
        self._wake = asyncio.Event()
        self._saving = asyncio.Lock()
        self._checked = 0.0
        self._aside: set[asyncio.Task[None]] = set()

    async def join(self, key: str, caller: Caller, stream_id: str) -> tuple[Feed, LiveConnection]:
        admission = await asyncio.to_thread(presence.admit, self._backend, caller, stream_id)
        if stream_id not in self._feeds:
            self._feeds[stream_id] = Feed(self._backend, caller.tenant, admission)
        feed = self._feeds[stream_id]
        connection = LiveConnection(admission.connection_id, key, caller, admission.writes)
        connection.outbox.tell(message("hello", stream=admission.stream.model_dump(mode="json")))
        feed.connections.append(connection)
        if self._task is None:
            broker = self._backend.settings.broker
            if broker.startswith(("redis://", "rediss://")):
                self._relay = Relay(broker, self._relayed)
            self._task = asyncio.create_task(self._run())
        if self._relay and not feed.token:
            await self._relay.listen(stream_id)
        return feed, connection

    def leave(self, connection: LiveConnection) -> None:
        connection.gone = True
        connection.outbox.close(NORMAL)
        self.hurry()

    def hurry(self) -> None:
        self._wake.set()

    def _relayed(self, stream_id: str, updates: list[Update]) -> None:
        if (feed := self._feeds.get(stream_id)) and not feed.token:
            feed.deliver(updates)

    async def receive(self, feed: Feed, connection: LiveConnection, text: bytes) -> None:
        """Handle one message. Whatever is wrong with it is told to its connection alone."""
        outbox = connection.outbox
        connection.received += 1
        number = connection.received
        try:
            if len(text) > (limit := feed.usage.limits.live_message_bytes):
                cause = f"the message has {len(text):,} bytes; this tenant's limit is {limit:,}"
                outbox.refuse(413, cause, message=number)
                parts = []
            else:
                parts = messages.split(text)
            await self._pace(feed, max(1, sum(len(part.lines) for part in parts)))
            for part in parts:
                if part.kind == "subscribe":
                    await self._subscribe(feed, connection, part.lines[-1])
                elif not await self._take(feed, connection, part):
                    return
            if parts and all(part.kind == "subscribe" for part in parts):
                return
        except InputError as error:
            outbox.refuse(422, str(error), message=number)
            await self._pace(feed, 1)
        except NotFoundError as error:
            return connection.dismiss(404, str(error))
        except OUTAGES:
            connection.writes = False
            outbox.refuse(503, "the database is unavailable; connect again, and resume")
            return outbox.close(TRY_AGAIN)
        if connection.writes:
            connection.handled = number

    async def _pace(self, feed: Feed, count: int) -> None:
        """A sender that is too fast is read more slowly, so that it loses nothing."""
        while seconds := self._throttle(feed.tenant, feed.usage.limits.live_frame_rate, count):
            await asyncio.sleep(seconds)

    async def _subscribe(self, feed: Feed, connection: LiveConnection, text: bytes) -> None:
        own = await asyncio.to_thread(Subscription, self._backend, feed.tenant, feed.spec, text)
        connection.outbox.subscription = own
        connection.outbox.tell(message("subscribed", **own.wanted.model_dump(exclude={"type"})))

    async def _take(self, feed: Feed, connection: LiveConnection, part: messages.Items) -> bool:
        """Return False if the items are not taken, and so must never be acknowledged."""
        outbox, number = connection.outbox, connection.received
        if connection.caller.role == "read":
            outbox.refuse(403, "this key may only read", message=number)
        elif not connection.writes:
            outbox.refuse(409, "the stream takes no more frames or events", message=number)
        if not connection.writes:
            return False
        try:
            limits.check_storage(feed.usage)
        except StorageError as error:
            connection.dismiss(507, str(error))
            return False
        outcome = await feed.take(connection, part)
        for index, detail in outcome.errors:
            item = {} if index is None else {"item": part.first + index}
            outbox.refuse(422, detail, message=number, **item)
        if self._relay and outcome.updates:
            self._relay.ignore(feed.id)
            self._relay.publish(feed.id, outcome.updates)
        return True

    async def _run(self) -> None:
        while self._feeds:
            ending = any(feed.ending_since for feed in self._feeds.values())
            with suppress(TimeoutError):
                async with asyncio.timeout(SAVE_WHEN_ENDING if ending else SAVE_EVERY):
                    await self._wake.wait()
            self._wake.clear()
            if not await self.save():
                await asyncio.sleep(SAVE_EVERY)
        relay, self._relay, self._task = self._relay, None, None
        if relay:
            await relay.close()

    async def save(self) -> bool:
        """Store all that has been sent, in one transaction, and act on the streams' states."""
        async with self._saving:
            if not self._feeds:
                return True
            done = self._plan()
            try:
                await asyncio.to_thread(self._store, done)
            except (
                Exception
            ) as error:  # The frames wait here, whatever kept them from the database.
                log.warning("live frames could not be stored: %s", getattr(error, "orig", error))
                for feed, unsaved in done.unsaved.items():
                    unsaved.extend(feed.unsaved)
                    feed.unsaved = unsaved
                return False
            for feed in done.counts:
                self._settle(feed, done)
            return True

    def _plan(self) -> _Round:
        done = _Round()
        check = time.monotonic() - self._checked >= CHECK_EVERY - SAVE_WHEN_ENDING
        self._checked = time.monotonic() if check else self._checked
        for _, feed in sorted(self._feeds.items()):  # Processes lock the rows in the same order.
            if feed.unsaved.size:
                done.unsaved[feed], feed.unsaved = feed.unsaved, Unsaved()
            done.tokens[feed] = feed.token
            done.counts[feed] = {own: own.handled for own in feed.connections}
            for own in feed.connections:
                if feed.ending_since and own.has_drained(feed.ending_since):
                    own.writes = False
                    done.finished.append(own.id)
                if own.gone:
                    done.gone.append(own)
                elif check:
                    done.checked.append(own)
        return done

    def _store(self, done: _Round) -> None:
        backend = self._backend
        with backend.write() as db:
            for feed, unsaved in done.unsaved.items():
                idle = feed.spec.request.idle_seconds
                if not store.save(db, feed.id, unsaved, done.tokens[feed], idle):
                    done.refused.add(feed)
            alive, gone = ([own.id for own in part] for part in (done.checked, done.gone))
            presence.report(db, alive, done.finished, gone)
            found = db.execute(_STATE.where(streams.c.id.in_([feed.id for feed in done.counts])))
            done.rows = {row.id: row for row in found}
            for tenant in {own.caller.tenant for own in done.checked}:
                done.usage[tenant] = limits.usage(db, backend.settings, tenant)
            done.revoked = keys.revoked(db, {own.key for own in done.checked})

    def _settle(self, feed: Feed, done: _Round) -> None:
        feed.room.set()
        feed.usage = done.usage.get(feed.tenant, feed.usage)
        feed.connections = [own for own in feed.connections if own not in done.gone]
        if not feed.connections:
            del self._feeds[feed.id]
            if self._relay:
                self._relay.ignore(feed.id)
            return
        row = done.rows.get(feed.id)
        if row and feed not in done.refused:
            feed.acknowledge(done.counts[feed], frames=row.frames, period=row.period, time=row.time)
        for own in feed.connections:
            if own.outbox.close_code:
                continue
            if own.key in done.revoked:
                own.dismiss(401, "the key has been revoked")
            elif row is None:
                own.dismiss(404, "the stream has been deleted")
            elif feed in done.refused and own.handled > own.acknowledged:
                own.dismiss(409, "the stream ended before the latest frames could be stored")
            elif row.status == "ended" and (row.job_id or not row.frames):
                own.writes = False
                own.outbox.tell(message("ended", job_id=row.job_id, match_id=row.match_id))
                own.outbox.close(NORMAL)
        if row and row.status != "open":
            feed.ending_since = feed.ending_since or time.monotonic()
        if row and row.status == "ended":
            feed.ending_since = None  # Nothing is left to hurry for.
        if row and feed.session and feed.token and feed.token == done.tokens[feed]:
            if row.sender != feed.token:
                self._aside.add(task := asyncio.create_task(self._give_way(feed)))
                task.add_done_callback(self._aside.discard)
            elif row.events > feed.session.stored_events:
                feed.session.stored_events = row.events
                self._aside.add(task := asyncio.create_task(self._read_events(feed)))
                task.add_done_callback(self._aside.discard)

    async def _give_way(self, feed: Feed) -> None:
        for own in feed.connections:
            if own.sends:
                own.dismiss(409, "another connection has begun to send this stream's frames")
        async with feed.lock:
            feed.session = None
        if self._relay and self._feeds.get(feed.id) is feed:
            await self._relay.listen(feed.id)

    async def _read_events(self, feed: Feed) -> None:
        if session := feed.session:
            chunks = store.read(self._backend, feed.id, "events", after=session.events_chunk)
            with suppress(*OUTAGES):  # They are read with the next ones.
                found = await asyncio.to_thread(list, chunks)
                async with feed.lock:
                    await asyncio.to_thread(session.add_stored_events, found)
