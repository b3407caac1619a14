"""Values kept in memory up to a total size, dropping the least recently used."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from operator import itemgetter
from typing import Any, TypeVar

from cachetools import LRUCache

T = TypeVar("T")

_OVERHEAD = 1500  # bytes for an entry's key and small objects


class Memory:
    """For the event loop's thread alone."""

    def __init__(self, room: int) -> None:
        self._entries = LRUCache[Hashable, tuple[Any, int]](room, itemgetter(1))
        self._loading: dict[Hashable, asyncio.Task[Any]] = {}

    def get(self, key: Hashable) -> Any:
        return self._entries.get(key, (None,))[0]

    def keep(self, key: Hashable, value: T, size: int) -> T:
        if size + _OVERHEAD <= self._entries.maxsize:
            self._entries[key] = value, size + _OVERHEAD
        return value

    async def load(self, key: Hashable, make: Callable[[], Awaitable[tuple[T, int]]]) -> T:
        """`make` gives the value and its size. It runs once for all who wait."""

        async def made() -> T:
            try:
                return self.keep(key, *await make())
            finally:
                del self._loading[key]

        value: T | None = self.get(key)
        if value is not None:
            return value
        if key not in self._loading:
            self._loading[key] = asyncio.create_task(made())
        loading: asyncio.Task[T] = self._loading[key]
        return await asyncio.shield(loading)
