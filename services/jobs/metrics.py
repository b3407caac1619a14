"""The state of the whole service as Prometheus gauges, read from the ledger. No tenant is named."""

from collections.abc import Iterator, Sequence
from typing import Any

from prometheus_client.core import GaugeMetricFamily
from sqlalchemy import func, select

from services.core.queues import QUEUES
from services.jobs.ledger import LIVE
from services.storage.backend import Backend
from services.storage.database import Now
from services.storage.tables import jobs, schedules, workers
from services.tenants.limits import OPEN_ITEM

RECENT_SECONDS = 3600

_LIVE = (
    select(jobs.c.queue, jobs.c.status, func.count(), Now() - func.min(jobs.c.created_at))
    .where(LIVE)
    .group_by(jobs.c.queue, jobs.c.status)
)
_RECENT = (
    select(
        jobs.c.kind,
        jobs.c.status,
        func.count(),
        func.sum(jobs.c.finished_at - jobs.c.started_at),
        func.sum(jobs.c.losses),
    )
    .where(jobs.c.finished_at > Now() - RECENT_SECONDS)
    .group_by(jobs.c.kind, jobs.c.status)
)
_SINGLE = {
    "workers": ("Workers that are alive", select(func.count()).where(workers.c.due_at > Now())),
    "batch_items_open": (
        "Items of batches that have not ended",
        select(func.count()).where(OPEN_ITEM),
    ),
    "stored_bytes": ("Uploads and results", select(func.sum(jobs.c.bytes))),
    "schedule_lag_seconds": (
        "How long the most overdue schedule has waited to fire",
        select(Now() - func.min(schedules.c.next_at)).where(schedules.c.next_at < Now()),
    ),
}


def _gauge(
    name: str, meaning: str, labels: list[str], rows: Sequence[Sequence[Any]]
) -> GaugeMetricFamily:
    """Each row has the labels' values, and then the gauge's."""
    gauge = GaugeMetricFamily(f"offball_{name}", meaning, labels=labels)
    for *values, value in rows:
        gauge.add_metric(values, float(value or 0))
    return gauge


class LedgerCollector:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def collect(self) -> Iterator[GaugeMetricFamily]:
        with self._backend.read() as db:
            live = {
                (queue, status): (0, 0.0) for queue in QUEUES for status in ("queued", "running")
            }
            live |= {(queue, status): (n, age) for queue, status, n, age in db.execute(_LIVE)}
            recent = db.execute(_RECENT).all()
            for name, (meaning, query) in _SINGLE.items():
                yield _gauge(name, meaning, [], db.execute(query).all())
        counts = [(*key, count) for key, (count, _) in live.items()]
        yield _gauge("jobs", "Jobs that have not ended", ["queue", "status"], counts)
        ages = [(queue, live[queue, "queued"][1]) for queue in QUEUES]
        yield _gauge("oldest_queued_job_seconds", "Its age, or else 0", ["queue"], ages)
        sums = {"jobs": "Count", "job_seconds": "Running time", "lost_attempts": "Lost attempts"}
        for at, (name, what) in enumerate(sums.items(), 2):
            meaning = f"{what} of the jobs that ended in the last hour"
            rows = [(row.kind, row.status, row[at]) for row in recent]
            yield _gauge(f"recent_{name}", meaning, ["kind", "status"], rows)
