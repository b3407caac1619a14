"""What a kind of job provides, and what it is given while it runs."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, Field
from sqlalchemy import Connection, delete, insert, select, update
from sqlalchemy.exc import IntegrityError

from models.domain.types import Mapper
from services.core.queues import Queue
from services.jobs.ledger import Claim
from services.storage.backend import Backend
from services.storage.chunks import FORMAT, Chunk
from services.storage.tables import checkpoints, chunks, jobs

VERSION = version("offball")
_BATCH_BYTES = 8 << 20

T = TypeVar("T")
R = TypeVar("R")
Spec = TypeVar("Spec", bound=BaseModel)


class AbandonedError(Exception):
    """The job was cancelled, deleted or given to another worker."""


class Result(BaseModel):
    version: str = Field(default=VERSION, description="of the code that computed it")


@dataclass(frozen=True)
class Plan:
    """A checked request with every default filled in. Equal plans are one job."""

    spec: BaseModel
    inputs: list[str]  # the jobs whose results it reads, such as each match's ingest job
    match_id: str | None = None
    subject: str | None = None


@dataclass
class JobContext:
    """One attempt at a job."""

    backend: Backend
    claim: Claim
    progress: float = 0
    abandoned: threading.Event = field(default_factory=threading.Event)
    # Changes to other tables, made in the transaction that commits the result.
    effects: list[Callable[[Connection], Any]] = field(default_factory=list)
    wakes: set[Queue] = field(default_factory=set)  # the queues that the effects add work to

    def check_wanted(self) -> None:
        """Call this or `report` often: it is where a cancelled job stops."""
        if self.abandoned.is_set():
            raise AbandonedError

    def report(self, progress: float) -> None:
        self.check_wanted()
        self.progress = progress

    def store(self, stream: Iterable[Chunk]) -> None:
        """Chunks stay hidden until the job commits."""
        batch, size = [], 0
        for chunk in stream:
            batch.append(chunk)
            size += len(chunk.data)
            if size >= _BATCH_BYTES:
                self._insert(batch)
                batch, size = [], 0
        if batch:
            self._insert(batch)

    def _insert(self, batch: list[Chunk]) -> None:
        owner = {"job_id": self.claim.job_id, "attempt": self.claim.attempt, "format": FORMAT}
        rows = [owner | vars(c.span) | {"stream": c.stream, "data": c.data} for c in batch]
        try:
            with self.backend.write() as db:
                db.execute(insert(chunks), rows)
        except IntegrityError as error:
            raise AbandonedError from error

    def checkpoint(self, name: str, data: bytes) -> None:
        """Keep this for later attempts, in place of any of that name, until the job ends."""
        key = {"job_id": self.claim.job_id, "name": name}
        still_mine = update(jobs).where(self.claim.current).values(progress=self.progress)
        with self.backend.write() as db:
            if not db.execute(still_mine).rowcount:
                raise AbandonedError
            db.execute(delete(checkpoints).filter_by(**key))
            db.execute(insert(checkpoints), key | {"data": data})

    def restore(self, name: str) -> bytes | None:
        """The last checkpoint of that name, from this attempt or an earlier one."""
        query = select(checkpoints.c.data).filter_by(job_id=self.claim.job_id, name=name)
        with self.backend.read() as db:
            data: bytes | None = db.scalar(query.execution_options(binary=True))
        return data

    def in_threads(self, work: Callable[[T], R], items: Iterable[T], ahead: int = 8) -> Iterator[R]:
        """`map` on the worker's cores, in order, holding only a few results for each thread."""
        threads = self.backend.settings.threads
        pool, pending = ThreadPoolExecutor(threads), deque[Future[R]]()
        try:
            for item in items:
                pending.append(pool.submit(work, item))
                if len(pending) >= ahead * threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)

    def mapper(self, start: float = 0, share: float = 1) -> Mapper:
        """`in_threads` over a list, reporting progress from `start` over `share`."""

        def each(work: Callable[[T], R], items: list[T]) -> Iterator[R]:
            for done, result in enumerate(self.in_threads(work, items), 1):
                self.report(start + 0.98 * share * done / len(items))
                yield result

        return each


@dataclass(frozen=True)
class JobType(Generic[Spec]):
    spec: type[Spec]
    result: type[Result]
    run: Callable[[JobContext, Spec], Result]
    # For kinds that POST /v1/jobs takes: the body, and the check that turns it into a plan.
    request: Any = None
    plan: Callable[[Backend, str, Any], Plan] | None = None
    queue: Queue | None = None  # by default `single`, or `batch` for a batch's job
