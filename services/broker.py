"""The broker carries job ids and nothing else. The ledger makes up for whatever it loses."""

import logging

from celery import Celery
from kombu.transport import sqlalchemy as sql_transport
from sqlalchemy import create_engine, text

from services.settings import Settings

TASK, QUEUE = "offball.run", "offball"
_TIMEOUT = 3

log = logging.getLogger(__name__)

# As a transport option, this would be passed on to create_engine and crash it.
sql_transport.Transport.polling_interval = 0.05


class Broker:
    def __init__(self, settings: Settings) -> None:
        self._url = settings.broker
        self._in_sql = self._url.startswith("sqla")
        timeouts = {"socket_timeout": _TIMEOUT, "socket_connect_timeout": _TIMEOUT}
        self.celery = Celery("offball", set_as_current=False)
        self.celery.conf.update(
            broker_url=self._url,
            broker_transport_options={} if self._in_sql else timeouts,
            broker_connection_timeout=_TIMEOUT,
            broker_connection_retry_on_startup=True,
            broker_connection_max_retries=None,
            task_default_queue=QUEUE,
            task_acks_late=True,
            task_ignore_result=True,
            # Without an event loop, a worker at its prefetch limit idles for 2 s after each job.
            worker_prefetch_multiplier=0 if self._in_sql else 1,
            worker_enable_remote_control=False,
            worker_cancel_long_running_tasks_on_connection_loss=False,
            worker_proc_alive_timeout=120,
        )

    def publish(self, job_id: str) -> bool:
        """A failure is not the caller's problem: the sweep publishes again."""
        try:
            with self.celery.producer_or_acquire() as producer:
                producer.connection.ensure_connection(max_retries=0)
                self.celery.send_task(TASK, [job_id], producer=producer, retry=False)
        except Exception as error:
            log.warning("could not publish job %s: %s", job_id, error)
            return False
        return True

    def reachable(self) -> bool:
        try:
            with self.celery.connection_for_write() as connection:
                connection.ensure_connection(max_retries=0).default_channel.queue_declare(QUEUE)
        except Exception:
            return False
        return True

    def prune(self) -> None:
        """The SQL transport never deletes the messages that it has delivered."""
        if self._in_sql:
            engine = create_engine(self._url.partition("+")[2])
            with engine.begin() as db:
                db.execute(text("DELETE FROM kombu_message WHERE NOT visible"))
            engine.dispose()
