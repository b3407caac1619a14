"""Timing, reporting, and a service to time against."""

import itertools
import statistics
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil

from offball.client import Client
from offball.embedded import embedded
from services.storage.backend import Backend
from testkit import servers
from testkit.cluster import settings_from
from testkit.uploads import upload

BACK_ENDS = ["sqlite", "postgres"] if servers.INSTALLED else ["sqlite"]


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The median."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def job_seconds(client: Client, kind: str, **fields: Any) -> tuple[float, dict[str, Any]]:
    """The median seconds from the request to the result in hand, and that result."""
    times = []
    for again in (True, True, False):
        began = time.perf_counter()
        job = client.run(kind, **fields)
        result = client.wait(job)
        times.append(time.perf_counter() - began)
        if again:
            client.dismiss(job)  # or asking again would give the same job
    return statistics.median(times), result


def report(what: str, figure: str, target: str = "") -> None:
    print(f"{what:<58} {figure}" + (f"  (target: {target})" if target else ""), flush=True)


@dataclass
class Service:
    client: Client
    backend: Backend
    peak_bytes: int = 0  # of its largest process


def _watch_memory(service: Service, pid: int, over: threading.Event) -> None:
    """Some queues start their processes at their first job, so the family is listed anew."""
    parent = psutil.Process(pid)
    for turn in itertools.count():
        with suppress(psutil.NoSuchProcess):
            if turn % 25 == 0:
                family = [parent, *parent.children(recursive=True)]
            service.peak_bytes = max(service.peak_bytes, *(p.memory_info().rss for p in family))
        if over.wait(0.02):
            return


@contextmanager
def back_end_settings(back_end: str) -> Iterator[dict[str, str]]:
    """For Postgres, those of servers that last as long as the block."""
    if back_end == "sqlite":
        yield {}
        return
    with servers.running(servers.Postgres) as database, servers.running(servers.Redis) as broker:
        yield servers.fresh_settings(database, broker)


@contextmanager
def service(back_end: str = "sqlite", settings: Mapping[str, str] = {}) -> Iterator[Service]:
    """`offball serve` with an empty database, already warm."""
    with ExitStack() as stack:
        settings = {**stack.enter_context(back_end_settings(back_end)), **settings}
        folder = Path(stack.enter_context(TemporaryDirectory()))
        running = stack.enter_context(embedded(folder, settings))
        backend = Backend(settings_from(folder, settings))
        stack.callback(backend.engine.dispose)
        started = Service(stack.enter_context(Client(running.url, running.key)), backend)
        upload(started.client)
        over = threading.Event()
        stack.callback(over.set)
        threading.Thread(target=_watch_memory, args=(started, running.process.pid, over)).start()
        yield started
