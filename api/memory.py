"""Values kept in memory up to a total size, dropping the least recently used."""

import asyncio
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from fastapi.concurrency import run_in_threadpool

T = TypeVar("T")

_OVERHEAD = 1500  # bytes for an entry's key and small objects


class Memory:
    """For the event loop's thread alone."""

    def __init__(self, room: int) -> None:
        self._room = room
        self._entries: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._loading: dict[Hashable, asyncio.Task[Any]] = {}

    def get(self, key: Hashable) -> Any:
        if (entry := self._entries.get(key)) is None:
            return None
        self._entries.move_to_end(key)
        return entry[0]

    def keep(self, key: Hashable, value: T, size: int) -> T:
        if key not in self._entries:
            self._entries[key] = value, size + _OVERHEAD
            self._room -= size + _OVERHEAD
        while self._room < 0:
            self._room += self._entries.popitem(last=False)[1][1]
        return value

    async def load(self, key: Hashable, make: Callable[[], tuple[T, int]]) -> T:
        """`make` gives the value and its size. It runs in a thread, once for all who wait."""

        async def made() -> T:
            try:
                return self.keep(key, *await run_in_threadpool(make))
            finally:
                del self._loading[key]

        value: T | None = self.get(key)
        if value is not None:
            return value
        if key not in self._loading:
            self._loading[key] = asyncio.create_task(made())
        loading: asyncio.Task[T] = self._loading[key]
        return await asyncio.shield(loading)
