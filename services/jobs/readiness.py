"""Whether a job that is accepted now would run."""

from sqlalchemy import exists, select

from services.core.queues import BY_SIZE
from services.storage.backend import Backend
from services.storage.database import FULL_DATABASE, Now
from services.storage.tables import jobs, workers

STALL_SECONDS = 60
_FULL_SECONDS = 600  # A job that met a full disk casts doubt on the disk for this long.

_FOREGROUND = jobs.c.queue.in_(BY_SIZE)
_OTHER = jobs.alias()
_SAME_QUEUE = _OTHER.c.queue == jobs.c.queue
_STALLED = exists().where(
    jobs.c.status == "queued",
    _FOREGROUND,
    jobs.c.due_at < Now() - STALL_SECONDS,
    ~exists().where(_SAME_QUEUE, _OTHER.c.status == "running"),
    ~exists().where(_SAME_QUEUE, _OTHER.c.finished_at > Now() - STALL_SECONDS),
)
_STATE = select(
    exists().where(workers.c.due_at > Now()).label("has_worker"),
    _STALLED.label("stalled"),
    exists()
    .where(jobs.c.status == "failed", jobs.c.error == FULL_DATABASE)
    .where(jobs.c.finished_at > Now() - _FULL_SECONDS)
    .label("was_full"),
)


def obstacle(backend: Backend) -> str | None:
    """Say what keeps jobs from running. If the database is away, its error is raised."""
    with backend.read() as db:
        state = db.execute(_STATE).one()
    if not backend.has_room(doubted=state.was_full):
        return FULL_DATABASE
    if not backend.broker.reachable():
        return "the broker is unavailable"
    if not state.has_worker:
        return "no worker is running"
    if state.stalled:
        return f"jobs have waited for {STALL_SECONDS} s, and no worker takes them"
    return None
