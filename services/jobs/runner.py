"""Running one job under a lease and a time limit."""

import logging
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import copy_context

from sqlalchemy.exc import DBAPIError, InterfaceError, InternalError, OperationalError

from models.types import InputError
from services import limits, logs
from services.backend import Backend
from services.errors import ConflictError, NotFoundError, StorageError
from services.jobs import ledger, parts
from services.jobs.kind import AbandonedError, Run
from services.jobs.kinds import KINDS
from services.jobs.ledger import Claim
from services.storage.database import disk_is_full

PROGRESS_SECONDS = 0.25
STUCK_SECONDS = 10  # for a job that is no longer wanted to notice, before its process is ended
REFUSALS = (InputError, NotFoundError, ConflictError, StorageError)
OUTAGES = (OperationalError, InterfaceError, InternalError)

log = logging.getLogger(__name__)


def _fail(backend: Backend, claim: Claim, cause: str) -> None:
    with backend.write() as db:
        ended = ledger.end(db, claim.current, "failed", cause)
    if ended:
        log.warning("job failed", extra=logs.fields(error=cause))


def _hold(run: Run, over: threading.Event, must_leave: Callable[[], bool]) -> None:
    """Renew the lease until the attempt is over, or must not go on."""
    backend, settings = run.backend, run.backend.settings
    setting = "training_seconds" if run.claim.queue == "training" else "job_seconds"
    limit, third = getattr(settings, setting), settings.lease_seconds / 3
    written, began = run.progress, time.monotonic()
    renewed = began
    while not over.wait(min(PROGRESS_SECONDS, third)):
        try:
            if time.monotonic() - began > limit:
                cause = f"it ran past the time limit of {limit:g} s (OFFBALL_{setting.upper()})"
                return _fail(backend, run.claim, cause)
            if must_leave():
                ledger.release(backend, run.claim)
                backend.broker.wake(run.claim.queue)
                return log.info("job handed back, as the worker is stopping")
            if run.progress != written or time.monotonic() - renewed >= min(third, 2):
                written = run.progress
                if not ledger.renew(backend, run.claim, written):
                    return None
                renewed = time.monotonic()
        except DBAPIError as error:
            log.warning("could not renew the lease: %s", error.orig)


def _watch(run: Run, over: threading.Event, must_leave: Callable[[], bool]) -> None:
    _hold(run, over, must_leave)
    run.abandoned.set()
    if not over.wait(STUCK_SECONDS):
        log.error("the job does not stop, so its process ends")
        # A thread cannot be interrupted. The worker replaces a process that is killed.
        os.kill(os.getpid(), signal.SIGKILL)


@contextmanager
def _lease(run: Run, must_leave: Callable[[], bool]) -> Iterator[None]:
    over = threading.Event()
    arguments = (_watch, run, over, must_leave)
    keeper = threading.Thread(target=copy_context().run, args=arguments, daemon=True)
    keeper.start()
    try:
        yield
    finally:
        over.set()
        keeper.join()


def cause_of(error: BaseException) -> str:
    """For the job's owner. A fault's details go to the log alone."""
    if isinstance(error, REFUSALS):
        return logs.storable(str(error))
    log.error("a job met a fault", exc_info=error)
    if isinstance(error, MemoryError):
        return "the worker ran out of memory"
    if disk_is_full(error):
        return f"the {'worker' if isinstance(error, OSError) else 'database'}'s disk is full"
    return f"a fault in offball ({type(error).__name__}); the worker's log has the details"


def _attempt(run: Run, must_leave: Callable[[], bool]) -> None:
    began = time.monotonic()
    with _lease(run, must_leave):
        if run.claim.kind != "ingest":  # room may have run out while it waited
            with run.backend.read() as db:
                limits.check_storage(limits.usage(db, run.backend.settings, run.claim.tenant))
        kind = KINDS[run.claim.kind]
        result = kind.run(run, kind.spec.model_validate_json(run.claim.spec))
    if not ledger.commit(run.backend, run.claim, result.model_dump_json(), run.effects):
        raise AbandonedError
    log.info("job committed", extra=logs.fields(seconds=round(time.monotonic() - began, 3)))
    for queue in run.wakes:
        run.backend.broker.wake(queue)


def _about(claim: Claim) -> AbstractContextManager[None]:
    ids = {"job_id": claim.job_id, "attempt": claim.attempt, "request_id": claim.request_id}
    return logs.about(**ids, kind=claim.kind, tenant=claim.tenant)


def run_claim(backend: Backend, claim: Claim, must_leave: Callable[[], bool]) -> None:
    """The process is ended if the job hangs."""
    with _about(claim):
        log.info("job started")
        try:
            _attempt(Run(backend, claim), must_leave)
        except AbandonedError:
            log.info("job no longer wanted")
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # a panic in Polars is not an Exception
            if isinstance(error, OUTAGES) and not disk_is_full(error):
                # It is no fault of the job's: the lease runs out, and it is tried again.
                log.warning("job lost the database: %s", error.orig)
            else:
                _fail(backend, claim, cause_of(error))


def help_claim(backend: Backend, claim: Claim, is_free: Callable[[], bool]) -> bool:
    """False if that went wrong. The job's own worker does what is left, and meets any fault."""
    run, kind = Run(backend, claim), KINDS[claim.kind]
    assert kind.pieces is not None
    with _about(claim):
        try:
            pieces = kind.pieces(run, kind.spec.model_validate_json(claim.spec))
            parts.help_with(run, pieces, is_free)
        except Exception as error:
            log.warning("could not help with a job: %s", type(error).__name__)
            return False
    return True
