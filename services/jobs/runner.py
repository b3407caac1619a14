"""Running one job under a lease."""

import errno
import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy.exc import DBAPIError, InterfaceError, InternalError, OperationalError

from models.types import InputError
from services.backend import Backend
from services.errors import ConflictError, NotFoundError
from services.jobs import ledger
from services.jobs.kind import AbandonedError, Run
from services.jobs.kinds import KINDS

PROGRESS_SECONDS = 0.25

log = logging.getLogger(__name__)


def _keep_lease(run: Run, over: threading.Event) -> None:
    third = run.backend.settings.lease_seconds / 3
    written, renewed = run.progress, time.monotonic()
    while not over.wait(min(PROGRESS_SECONDS, third)):
        if run.progress == written and time.monotonic() - renewed < min(third, 2):
            continue
        written = run.progress
        try:
            if not ledger.renew(run.backend, run.claim, written):
                run.abandoned.set()
                return
            renewed = time.monotonic()
        except DBAPIError as error:
            log.warning("could not renew job %s: %s", run.claim.job_id, error.orig)


@contextmanager
def _lease(run: Run) -> Iterator[None]:
    over = threading.Event()
    keeper = threading.Thread(target=_keep_lease, args=(run, over), daemon=True)
    keeper.start()
    try:
        yield
    finally:
        over.set()
        keeper.join()


def _cause(error: BaseException, job_id: str) -> str:
    if isinstance(error, InputError | NotFoundError | ConflictError):
        # Users' own bytes may be in it, and Postgres stores neither NUL nor a lone surrogate.
        return str(error).replace("\0", "\\0").encode(errors="replace").decode()
    log.error("job %s failed", job_id, exc_info=error)
    if isinstance(error, MemoryError):
        return "the worker ran out of memory"
    if isinstance(error, OSError) and error.errno == errno.ENOSPC:
        return "the worker's disk is full"
    return f"a fault in offball ({type(error).__name__}); the worker's log has the details"


def run_job(backend: Backend, job_id: str) -> None:
    """Safe to call any number of times, from any number of workers."""
    claim = ledger.claim(backend, job_id)
    if claim is None:
        return
    run = Run(backend, claim)
    try:
        with _lease(run):
            kind = KINDS[claim.kind]
            result = kind.run(run, kind.spec.model_validate_json(claim.spec))
        if not ledger.commit(backend, claim, result.model_dump_json(), run.effects):
            raise AbandonedError
    except AbandonedError:
        log.info("job %s, attempt %d, is no longer wanted", job_id, claim.attempt)
    except (OperationalError, InterfaceError, InternalError) as error:
        # The database's trouble is not the job's: let the lease run out, and it is tried again.
        log.warning("job %s lost the database: %s", job_id, error.orig)
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in Polars is not an Exception
        with backend.write() as db:
            ledger.end(db, claim.current, "failed", _cause(error, job_id))
