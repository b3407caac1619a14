"""Carries updates between API processes through Redis. What is lost on the way is only skipped."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable

import msgspec
from redis import RedisError
from redis.asyncio import Redis

from services.live.updates import Update

PREFIX = "offball.live."
BACKLOG = 2000  # messages that wait for Redis, beyond which the oldest are dropped
RETRY = 0.25  # s
_TIMEOUT = 3  # s

log = logging.getLogger(__name__)


class Relay:
    """`deliver` is given a stream's id and the updates that were published for it."""

    def __init__(self, url: str, deliver: Callable[[str, list[Update]], None]) -> None:
        self._redis = Redis.from_url(
            url, socket_timeout=None, socket_connect_timeout=_TIMEOUT, socket_keepalive=True
        )
        self._deliver = deliver
        self._waiting: deque[tuple[str, list[Update]]] = deque(maxlen=BACKLOG)
        self._ready = asyncio.Event()
        self._listeners: dict[str, tuple[asyncio.Task[None], asyncio.Event]] = {}
        self._publisher = asyncio.create_task(self._publish())

    def publish(self, stream_id: str, updates: list[Update]) -> None:
        self._waiting.append((stream_id, updates))
        self._ready.set()

    async def _publish(self) -> None:
        while await self._ready.wait():
            self._ready.clear()
            pipeline = self._redis.pipeline(transaction=False)
            while self._waiting:
                stream_id, updates = self._waiting.popleft()
                packed = msgspec.msgpack.encode([update.packed() for update in updates])
                pipeline.publish(PREFIX + stream_id, packed)
            try:
                async with asyncio.timeout(_TIMEOUT):
                    await pipeline.execute()
            except (RedisError, OSError) as error:
                log.warning("live frames could not be passed to other processes: %s", error)
                await asyncio.sleep(RETRY)

    async def listen(self, stream_id: str) -> None:
        """Return once the stream's updates arrive here, or it is clear that Redis is away."""
        if stream_id not in self._listeners:
            tried = asyncio.Event()
            self._listeners[stream_id] = asyncio.create_task(self._listen(stream_id, tried)), tried
        await self._listeners[stream_id][1].wait()

    async def _listen(self, stream_id: str, tried: asyncio.Event) -> None:
        while True:
            try:
                async with self._redis.pubsub() as channel:
                    async with asyncio.timeout(_TIMEOUT):
                        await channel.subscribe(PREFIX + stream_id)
                    pinged = False
                    while True:
                        if (found := await channel.get_message(timeout=_TIMEOUT)) is None:
                            if pinged:
                                raise TimeoutError("Redis has gone silent")
                            pinged = True
                            await channel.ping()
                            continue
                        pinged = False
                        tried.set()
                        if found["type"] == "message":
                            parts = msgspec.msgpack.decode(found["data"])
                            self._deliver(stream_id, list(map(Update.unpacked, parts)))
            except (RedisError, OSError):
                tried.set()
                await asyncio.sleep(RETRY)

    def ignore(self, stream_id: str) -> None:
        if found := self._listeners.pop(stream_id, None):
            found[0].cancel()
            found[1].set()

    async def close(self) -> None:
        tasks = [self._publisher, *(task for task, _ in self._listeners.values())]
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        await self._redis.aclose()
