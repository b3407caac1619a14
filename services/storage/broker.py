"""The broker carries wake-ups and nothing else. The ledger makes up for whatever it loses.

A worker that is woken asks the ledger for the next job, so the order of messages does not matter.
"""

import json
import logging
import math
from typing import Any

from celery import Celery
from kombu.transport import TRANSPORT_ALIASES
from sqlalchemy import create_engine, text

from services.core.queues import QUEUES, Queue
from services.core.settings import Settings
from services.storage import sql_transport, sqlite

TASK = "offball.work"
_TIMEOUT = 3

TRANSPORT_ALIASES["sqla"] = TRANSPORT_ALIASES["sqlalchemy"] = (
    "services.storage.sql_transport:Transport"
)

log = logging.getLogger(__name__)


def _name(queue: Queue) -> str:
    return f"offball.{queue}"


def queue_named(name: str) -> Queue:
    return next(queue for queue in QUEUES if _name(queue) == name)


class Broker:
    def __init__(self, settings: Settings) -> None:
        self._url = settings.broker
        self._in_sql = self._url.startswith("sqla")
        self.in_redis = self._url.startswith("redis")
        self._longest_job = math.ceil(max(settings.job_seconds, settings.training_seconds))
        if self._url.startswith("sqla+sqlite"):
            sqlite.keep_private(self._url.removeprefix("sqla+"))
        timeouts = {
            "socket_timeout": _TIMEOUT,
            "socket_connect_timeout": _TIMEOUT,
            "socket_keepalive": True,
            "health_check_interval": _TIMEOUT,  # An idle worker then notices a silent server.
        }
        self.celery = Celery("offball", set_as_current=False)
        self.celery.conf.update(
            broker_url=self._url,
            broker_transport_options={} if self._in_sql else timeouts,
            broker_connection_timeout=_TIMEOUT,
            broker_connection_retry_on_startup=True,
            broker_connection_max_retries=None,
            task_default_queue=_name("single"),
            task_queues={name: {"routing_key": name} for name in map(_name, QUEUES)},
            task_create_missing_queues=False,
            task_acks_late=True,
            task_ignore_result=True,
            # A process reads no wake-up while it works. A prefetch limit would only do harm: a
            # message whose acknowledgement fails in a restart counts against it for ever.
            worker_prefetch_multiplier=0,
            worker_enable_remote_control=False,
            # This only stops a warning: a lost connection is noticed between jobs.
            worker_cancel_long_running_tasks_on_connection_loss=True,
        )

    def listen(self, queue: Queue, listeners: int) -> None:
        """Make this process's Celery worker one of so many for that queue."""
        self.celery.select_queues([_name(queue)])
        if self._in_sql:
            # As a transport option, this would be passed on to create_engine and crash it.
            sql_transport.Transport.polling_interval = listeners / (40 if queue == "single" else 8)

    def wake(self, queue: Queue = "single", count: int = 1) -> None:
        """Wake that many idle processes. A failure is not the caller's: the sweep tries again."""
        try:
            with self.celery.producer_or_acquire() as producer:
                producer.connection.ensure_connection(max_retries=0)
                for _ in range(count):
                    self.celery.send_task(TASK, queue=_name(queue), producer=producer, retry=False)
        except Exception as error:
            log.warning("could not wake the %s queue: %s", queue, error)

    def backlog(self, queue: Queue) -> int | None:
        """Count the wake-ups that no worker has taken, or return None if the broker is away."""
        try:
            with self.celery.connection_for_write() as connection:
                channel = connection.ensure_connection(max_retries=0).default_channel
                return int(channel.queue_declare(_name(queue)).message_count)
        except Exception:
            return None

    def reachable(self) -> bool:
        return self.backlog("single") is not None

    def note_job(self, process: str, job: dict[str, Any]) -> None:
        """Tell Redis which job a process has taken, for Celery's commands to show."""
        if self.in_redis:
            try:
                with self.celery.pool.acquire(block=True) as connection:
                    redis = connection.ensure_connection(max_retries=0).default_channel.client
                    redis.set(f"{TASK}.{process}", json.dumps(job), ex=self._longest_job)
            except Exception as error:
                log.debug("could not note the job for Celery: %s", error)

    def noted_job(self, process: str) -> dict[str, Any]:
        with self.celery.connection_for_read() as connection:
            redis = connection.ensure_connection(max_retries=0).default_channel.client
            return dict(json.loads(redis.get(f"{TASK}.{process}") or "{}"))

    def prune(self) -> None:
        """The SQL transport never deletes the messages that it has delivered."""
        if self._in_sql:
            engine = create_engine(self._url.partition("+")[2])
            with engine.begin() as db:
                db.execute(text("DELETE FROM kombu_message WHERE NOT visible"))
            engine.dispose()
