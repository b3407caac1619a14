"""Sharing a long job with idle workers.

The job's own worker lists its parts and takes them from the front, while helpers take them from
the back. A part needs no lease: when the worker has nothing else to do, it takes back any that is
late. A part is stored only by whoever holds it at that moment, so never twice.
"""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, case, delete, func, insert, select, update
from sqlalchemy.exc import IntegrityError

from services.core import logs
from services.core.queues import Queue
from services.jobs.job_type import AbandonedError, JobContext, Pieces
from services.jobs.ledger import CLAIMED, Claim
from services.storage import chunks
from services.storage.backend import Backend
from services.storage.chunks import Arrays, Chunk
from services.storage.database import Now, new_id
from services.storage.tables import attempts, jobs, parts, workers

PATIENCE = 1.5  # for a helper, in times what a part took the job's own worker
MAX_WAKE_UPS = 64

log = logging.getLogger(__name__)

_FREE = parts.c.holder.is_(None)


def _of(claim: Claim) -> ColumnElement[bool]:
    return (parts.c.job_id == claim.job_id) & (parts.c.attempt == claim.attempt)


def _take(context: JobContext, holder: str, which: ColumnElement[bool], order: Any) -> range | None:
    """The pieces of the first such part, which is now the holder's."""
    first = select(parts.c.start).where(_of(context.claim), which).order_by(order).limit(1)
    start = first.with_for_update(skip_locked=True).correlate(None).scalar_subquery()
    taking = update(parts).where(_of(context.claim), parts.c.start == start).values(holder=holder)
    with context.backend.write() as db:
        row = db.execute(taking.returning(parts.c.start, parts.c.stop)).first()
    return range(*row) if row else None


def _offer(context: JobContext, pieces: Pieces) -> int:
    """List the job's parts and say how many there are, if it is long and has anyone to help."""
    backend, claim = context.backend, context.claim
    count = min(pieces.count, pieces.cells // backend.settings.part_cells)
    if count < 2:
        return 0
    others = select(func.count()).where(workers.c.id != backend.worker, workers.c.due_at > Now())
    # A worker helps only when no job waits.
    queued = select(jobs.c.id).filter_by(status="queued", queue=claim.queue).limit(1)
    with backend.read() as db:
        if not (helpers := db.scalar(others)) or db.scalar(queued):
            return 0
    edges = (number * pieces.count // count for number in range(count + 1))
    job = {"job_id": claim.job_id, "attempt": claim.attempt, "worker": backend.worker}
    try:
        with backend.write() as db:
            db.execute(insert(parts), [job | {"start": a, "stop": b} for a, b in pairwise(edges)])
    except IntegrityError as error:
        raise AbandonedError from error
    # This worker's own idle processes swallow some of the wake-ups.
    backend.broker.wake(claim.queue, min(MAX_WAKE_UPS, 2 * min(helpers, count) + 2))
    return count


def _joined(values: Iterable[Arrays]) -> Arrays:
    listed = list(values)
    return {name: np.concatenate([arrays[name] for arrays in listed]) for name in listed[0]}


def compute(context: JobContext, pieces: Pieces) -> Arrays:
    """Store every piece's chunks, and return the pieces' arrays joined in order."""
    done: dict[int, Arrays] = {}
    helped = 0  # pieces

    def do(numbers: Iterable[int]) -> None:
        def stream() -> Iterator[Chunk]:
            for number, (values, stored) in context.in_threads(
                lambda n: (n, pieces.compute(n)), numbers
            ):
                done[number] = values
                context.report(0.98 * min(1, (len(done) + helped) / pieces.count))
                yield from stored

        context.store(stream())

    if not _offer(context, pieces):
        do(range(pieces.count))
        return _joined(done.values())

    me, began, taken = new_id(), time.monotonic(), 0
    handed_in = parts.c.data.is_not(None)
    theirs = _of(context.claim) & parts.c.holder.is_distinct_from(me)
    tally = select(
        func.count(case((~handed_in, 1))),
        func.coalesce(func.sum(case((handed_in, parts.c.stop - parts.c.start))), 0),
    ).where(theirs)

    def outstanding() -> int:
        nonlocal helped
        with context.backend.read() as db:
            count, helped = db.execute(tally).one()
        return int(count)

    def take(which: ColumnElement[bool]) -> Iterator[int]:
        nonlocal taken
        while part := _take(context, me, which, parts.c.start):
            taken += 1
            outstanding()
            yield from part

    do(take(_FREE))
    late = time.monotonic() + PATIENCE * (time.monotonic() - began) / max(taken, 1)
    while outstanding():
        context.check_wanted()
        if time.monotonic() > late:
            do(take(theirs & ~handed_in))
        time.sleep(0.01)
    with context.backend.write() as db:
        rows = db.execute(
            delete(parts).where(_of(context.claim)).returning(parts.c.start, parts.c.data)
        )
        if not (listed := rows.all()):
            raise AbandonedError
    done |= {start: chunks.unpack(data) for start, data in listed if data is not None}
    return _joined(done[number] for number in sorted(done))


def wanting_help(backend: Backend, queue: Queue) -> Claim | None:
    """The oldest of other workers' jobs that has parts to spare."""
    spare = select(parts.c.job_id).where(_FREE, parts.c.worker != backend.worker)
    query = select(*CLAIMED).where(jobs.c.id.in_(spare)).filter_by(status="running", queue=queue)
    with backend.read() as db:
        row = db.execute(query.order_by(jobs.c.started_at).limit(1)).first()
    return Claim(*row) if row else None


def help_with(context: JobContext, pieces: Pieces, is_free: Callable[[], bool]) -> None:
    """Do parts of another worker's job, for as long as there is nothing better to do."""
    me = new_id()
    attempt = select(attempts).filter_by(job_id=context.claim.job_id, attempt=context.claim.attempt)
    attempt = attempt.with_for_update(read=True, key_share=True)
    while is_free() and (part := _take(context, me, _FREE, parts.c.start.desc())):
        values, stored = zip(*context.in_threads(pieces.compute, part), strict=True)
        mine = update(parts).where(_of(context.claim)).filter_by(start=part.start, holder=me)
        hand_in = mine.values(data=chunks.pack(_joined(values)))
        with context.backend.write() as db:
            # Locks are taken in the order in which deleting the job takes them.
            if db.execute(attempt).first() and db.execute(hand_in).rowcount:
                context.store_in(db, [chunk for some in stored for chunk in some])
                log.info("part of a job computed", extra=logs.fields(pieces=len(part)))
