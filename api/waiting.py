"""Holding an answer until a job or a batch has ended."""

import asyncio
import time
from collections.abc import Callable
from typing import Annotated, Protocol, TypeVar

from fastapi import Query, Request
from fastapi.concurrency import run_in_threadpool

MAX_WAIT = 300

WaitQuery = Annotated[float, Query(ge=0, le=1e6, description=f"seconds; {MAX_WAIT} at most")]


class Ends(Protocol):
    @property
    def ended(self) -> bool: ...


T = TypeVar("T", bound=Ends)


async def once_ended(request: Request, look: Callable[[], T], wait: float, pause: float) -> T:
    """`pause` is the least time between two looks."""
    began = time.monotonic()
    while True:
        found = await run_in_threadpool(look)
        waited = time.monotonic() - began
        left = min(wait, MAX_WAIT) - waited
        if found.ended or left <= 0 or await request.is_disconnected():
            return found
        if request.app.state.stopping():
            return found
        # The answer comes at most 3% late, and a long wait costs the database little.
        await asyncio.sleep(min(pause + 0.03 * waited, 0.5, left))
