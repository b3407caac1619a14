"""Silent servers, a pooler, and TLS."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import redis
from sqlalchemy.exc import DBAPIError, OperationalError

from migrations import schema
from services.storage.backend import Backend
from services.storage.broker import Broker
from testkit import servers
from testkit.cluster import settings_from
from testkit.outages import proxy
from testkit.uploads import simulated_files
from tests.in_process import in_process
from worker.consumer import drain
from worker.sweep import sweep


@pytest.fixture
def variables(back_end_settings):
    return back_end_settings("postgres")


def migrated(folder, variables, **more):
    backend = Backend(settings_from(folder, variables | more), "a worker")
    schema.upgrade(backend)
    return backend


def test_silent_servers_give_503_and_the_service_recovers(tmp_path, variables, monkeypatch):
    monkeypatch.setattr("services.storage.broker._TIMEOUT", 0.5)
    with (
        proxy(variables["OFFBALL_DATABASE_URL"]) as database,
        proxy(variables["OFFBALL_BROKER_URL"]) as broker,
    ):
        urls = {"database_url": f"{database.url}?connect_timeout=2", "broker_url": broker.url}
        backend = migrated(tmp_path, urls, database_seconds=1)
        sweep(backend)
        with in_process(backend, "club") as http:
            assert http.get("/readyz").status_code == 200
            broker.silent = True
            assert http.get("/readyz").json()["detail"] == "the broker is unavailable"
            broker.silent = False
            with backend.read() as db, backend.read() as spare, ThreadPoolExecutor() as pool:
                spare.close()  # One request finds a pooled connection, and the other none.
                database.silent = True
                answers = pool.map(http.get, ["/v1/jobs", "/readyz"])
                with pytest.raises(OperationalError, match="no answer within 1 s"):
                    db.exec_driver_sql("SELECT 1")
                assert [answer.status_code for answer in answers] == [503, 503]
            database.silent = False
            assert http.get("/readyz").status_code == 200
        backend.engine.dispose()


def test_a_migration_has_no_deadline(tmp_path, variables, monkeypatch):
    def slow(config, _):
        slept.append(config.attributes["connection"].exec_driver_sql("SELECT pg_sleep(0.7)"))

    slept = []
    monkeypatch.setattr(schema.command, "upgrade", slow)
    migrated(tmp_path, variables, database_seconds=0.5)
    assert slept


def test_jobs_run_through_pgbouncer_in_transaction_mode(tmp_path, variables):
    with servers.running(servers.PgBouncer, variables["OFFBALL_DATABASE_URL"]) as pooler:
        backend = migrated(tmp_path, variables, OFFBALL_DATABASE_URL=pooler.url)
        with backend.write(), backend.write():  # The pooler now has two sessions to mix up.
            pass
        with in_process(backend, "club") as http:
            http.post("/v1/matches", data={"sport": "soccer"}, files=simulated_files())
            drain(backend, "single")
            for _ in range(15):
                assert http.get("/v1/jobs").json()["items"][0]["status"] == "succeeded"
        with backend.read() as db:
            for _ in range(2):  # Neither session keeps a setting for the pooler's other clients.
                shown = db.exec_driver_sql("SHOW idle_in_transaction_session_timeout")
                assert shown.scalar() == "0"
        backend.settings = backend.settings.model_copy(update={"lease_seconds": 0.05})
        with pytest.raises(DBAPIError), backend.write():
            time.sleep(0.3)
        backend.engine.dispose()


def test_a_direct_connection_prepares_statements_and_has_keepalives(tmp_path, variables):
    backend = Backend(settings_from(tmp_path, variables))
    with backend.read() as db:
        connection = db.connection.driver_connection
        assert connection.prepare_threshold
        assert connection.info.get_parameters()["keepalives_idle"] == "5"
    backend.engine.dispose()


def test_rediss_checks_the_certificate_unless_told_not_to(tmp_path, variables):
    with servers.running(servers.TlsRedis) as server:
        trusted = f"ssl_ca_certs={server.certificate}"
        for host, query, accepted in [
            ("127.0.0.1", "", False),
            ("127.0.0.1", "?ssl_check_hostname=true", False),
            ("127.0.0.1", f"?{trusted}", True),
            ("localhost", f"?{trusted}", False),
            ("127.0.0.1", "?ssl_cert_reqs=CERT_NONE", True),
        ]:
            url = f"rediss://{host}:{server.tls_port}/0{query}"
            settings = settings_from(tmp_path, {"broker_url": url})
            assert Broker(settings).reachable() == accepted, url
            if accepted:  # Live streams give the same URL to redis-py.
                assert redis.Redis.from_url(settings.broker).ping()
