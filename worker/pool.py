"""A worker: its processes, forked from one that has loaded the code and then only watches them.

Celery's own pool will not do with the SQL broker. It forks while another thread polls, so a new
process can inherit a locked SQLite, and one that is killed while idle locks the others out.
"""

import gc
import logging
import multiprocessing
import signal
import sys
import time
from multiprocessing.process import BaseProcess

from services.analyses.warm_up import warm_model
from services.core.queues import QUEUES, Queue, processes
from services.core.settings import Settings
from services.jobs import scratch
from worker.app import STOPS, Shutdown, serve

log = logging.getLogger(__name__)


def work(settings: Settings, name: str) -> None:
    """Take jobs until told to stop. If a process gives up, all do, to be started again."""
    queues = [queue for queue in QUEUES for _ in range(processes(settings, queue))]
    if not queues:
        sys.exit("offball: every queue's concurrency is 0, so the worker has nothing to do")
    warm_model("ppcf", settings)  # This also sets numba up, once for all the children.
    gc.freeze()  # Otherwise each child's first collection copies the pages that they share.
    shutdown = Shutdown()
    fork = multiprocessing.get_context("fork")

    def start(queue: Queue) -> BaseProcess:
        child = fork.Process(target=serve, args=(settings, name, queue, shutdown))
        child.start()
        return child

    for number in STOPS:
        signal.signal(number, shutdown.begin)
    children = [start(queue) for queue in queues]
    try:
        while not shutdown.seconds():
            for at, queue in enumerate(queues):
                if (status := children[at].exitcode) is None:
                    continue
                if status >= 0:
                    sys.exit(status)
                log.warning("a process of the %s queue ended by signal %d", queue, -status)
                scratch.clear(name, children[at].pid)
                children[at] = start(queue)
            time.sleep(0.1)
    finally:
        shutdown.begin()
        # Celery takes seconds to leave. Once no job runs, it holds nothing that can be lost.
        shutdown.await_jobs()
        for child in children:
            child.kill()
