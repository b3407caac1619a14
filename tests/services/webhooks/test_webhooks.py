"""Which ends are announced, and what becomes of each delivery."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select, update
from standardwebhooks import Webhook

from services.batches import schedules
from services.batches.records import announce_ended
from services.jobs import ledger, runner
from services.jobs.job_type import JobContext
from services.storage import tables
from services.webhooks import endpoints, outbox
from testkit.receivers import receiver
from testkit.servers import until
from testkit.uploads import simulated_files
from tests.in_process import in_process, lose_leases
from worker.consumer import drain
from worker.webhook_sender import THREADS_PER_ENDPOINT, sending_webhooks

MAPS = {"kind": "maps", "model": "ppcf", "grid": {"nx": 8, "ny": 6}}
sqlite_only = pytest.mark.parametrize("back_end", ["sqlite"])


@pytest.fixture
def http(backend):
    with in_process(backend, "club") as http:
        yield http


@pytest.fixture
def server():
    with receiver() as server:
        yield server


@pytest.fixture
def hook(http, server):
    return http.post("/v1/webhooks", json={"url": server.url}).raise_for_status().json()


def upload(http):
    return http.post("/v1/matches", data={"sport": "soccer"}, files=simulated_files()).json()


def cancelled_job(http):
    return http.delete(f"/v1/jobs/{upload(http)['id']}").json()


def listed(http, hook, **query):
    return http.get(f"/v1/webhooks/{hook['id']}/deliveries", params=query).json()["items"]


def events(http, hook, topic=""):
    found = [(each["type"], each["event"]["data"]) for each in reversed(listed(http, hook))]
    return [(kind, data) for kind, data in found if kind.startswith(topic)]


def change(backend, table, **values):
    with backend.write() as db:
        db.execute(update(table).values(values))


def test_a_success_arrives_signed_and_is_listed(backend, http, server, hook):
    job = upload(http)
    drain(backend, "single")
    assert outbox.send_next(backend, hook["id"]) and not outbox.send_next(backend, hook["id"])
    [request] = server.requests
    event = Webhook(hook["secret"]).verify(request.body, request.headers)
    assert event["type"] == "job.succeeded"
    assert (event["data"]["id"], event["data"]["match_id"]) == (job["id"], job["match_id"])
    [delivery] = listed(http, hook, status="delivered")
    assert (delivery["id"], delivery["event"], delivery["response_status"]) == (
        request.id,
        event,
        204,
    )
    table = http.get(f"/v1/webhooks/{hook['id']}/deliveries?format=csv").text
    assert request.id in table and hook["secret"] not in http.get("/v1/webhooks").text


def test_every_way_in_which_a_job_ends_is_announced(backend, http, hook):
    match_id = upload(http)["match_id"]
    drain(backend, "single")
    expected = {cancelled_job(http)["id"]: ("job.cancelled", "")}

    bad = http.post("/v1/matches", data={"sport": "soccer"}, files={"tracking": ("t.csv", b"a,b")})
    drain(backend, "single")
    expected[bad.json()["id"]] = ("job.failed", "t.csv")

    expected[upload(http)["id"]] = ("job.failed", "the worker was lost")
    for _ in range(ledger.MAX_ATTEMPTS):
        ledger.claim_next(backend, "single")
        lose_leases(backend)

    expected[upload(http)["id"]] = ("job.failed", "time limit")
    backend.settings = backend.settings.model_copy(update={"job_seconds": 0.01})
    context = JobContext(backend, ledger.claim_next(backend, "single"))
    runner._renew_lease(context, threading.Event(), lambda: False)

    reader = http.post("/v1/jobs", json=MAPS | {"match_id": match_id}).json()
    files = {"events": ("e.csv", simulated_files(seed=1)[1][1][1])}
    ingest = http.put(f"/v1/matches/{match_id}/events", files=files).json()
    http.delete(f"/v1/matches/{match_id}").raise_for_status()
    expected[reader["id"]] = expected[ingest["id"]] = ("job.cancelled", "deleted")

    _, *ends = events(http, hook)
    assert sorted(data["id"] for _, data in ends) == sorted(expected)
    for kind, data in ends:
        assert kind == expected[data["id"]][0] and expected[data["id"]][1] in (data["error"] or "")


def test_a_commit_that_is_undone_or_stale_announces_nothing(backend, http, hook):
    upload(http)
    claim = ledger.claim_next(backend, "single")
    with pytest.raises(ZeroDivisionError):
        ledger.commit(backend, claim, "{}", [lambda db: 1 / 0])
    lose_leases(backend)
    assert not ledger.commit(backend, claim, "{}", [])
    assert listed(http, hook) == []


def test_every_way_in_which_a_batch_or_a_night_ends_is_announced(backend, http, hook):
    def run(**more):
        batch = http.post("/v1/batches", json={"analyses": [MAPS], **more}).json()
        drain(backend, "batch")
        return batch["id"]

    def fire():
        change(backend, tables.schedules, next_at=1)
        schedules.fire_due(backend)
        drain(backend, "batch")

    night = http.post("/v1/schedules", json={"cron": "0 3 * * *", "batch": {"analyses": [MAPS]}})
    fire()  # There is no match yet.
    upload(http)
    drain(backend, "single")
    computed = run()
    skipped = run()
    failed = run(matches={"ids": ["absent"]})
    cancelled = http.post("/v1/batches", json={"analyses": [MAPS]}).json()["id"]
    http.delete(f"/v1/batches/{cancelled}")
    http.post(f"/v1/batches/{cancelled}/retry")
    drain(backend, "batch")
    fire()
    nightly = http.get(night.headers["location"]).json()["last_batch_id"]
    assert [(kind, data["id"]) for kind, data in events(http, hook, "batch")] == [
        ("batch.succeeded", computed),
        ("batch.succeeded", skipped),
        ("batch.failed", failed),
        ("batch.cancelled", cancelled),
        ("batch.succeeded", cancelled),
        ("batch.succeeded", nightly),
    ]
    (first, empty), (second, full) = events(http, hook, "schedule")
    assert first == "schedule.failed" and "no match" in empty["error"]
    assert (second, full["batch_id"]) == ("schedule.succeeded", nightly)


@pytest.mark.parametrize("back_end", ["postgres"])
def test_two_workers_that_close_the_last_items_announce_the_batch_once(backend, http, hook):
    body = {"matches": {"ids": ["a", "b"]}, "analyses": [MAPS]}
    batch_id = http.post("/v1/batches", json=body).json()["id"]
    both = threading.Barrier(2)

    def close(position):
        item = update(tables.batch_items).filter_by(position=position)
        with backend.write() as db:
            db.execute(item.values(status="failed", finished_at=1))
            both.wait(30)
            announce_ended(db, [batch_id])
            time.sleep(0.1)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(close, range(2)))
    assert [kind for kind, _ in events(http, hook)] == ["batch.failed"]


@sqlite_only
def test_an_endpoint_gets_only_its_tenants_events_of_its_types(backend, http, server, hook):
    def add(client, **fields):
        return client.post("/v1/webhooks", json={"url": server.url, **fields}).json()

    failures = add(http, events=["job.failed"])
    disabled = add(http, enabled=False)
    with in_process(backend, "rival") as rival:
        theirs = add(rival)
        cancelled_job(http)
        assert listed(rival, theirs) == []
    assert [len(listed(http, each)) for each in (hook, failures, disabled)] == [1, 0, 0]


def test_a_refused_delivery_backs_off_for_a_day_under_one_id(backend, http, server, hook):
    server.answer = lambda _: 500
    cancelled_job(http)
    deliveries = tables.webhook_deliveries
    pauses = []
    for _ in range(4):
        change(backend, deliveries, due_at=0)
        assert not outbox.send_next(backend, hook["id"])
        with backend.read() as db:
            row = db.execute(select(deliveries)).one()
        pauses.append(row.due_at - row.attempted_at)
    assert pauses[0] > 0.7 and pauses[3] > 21 and outbox.endpoints_with_work(backend) == []
    assert row.expires_at - row.created_at == pytest.approx(86400)
    change(backend, deliveries, due_at=0, expires_at=row.created_at)
    outbox.send_next(backend, hook["id"])
    [failed] = listed(http, hook, status="failed")
    assert (failed["attempts"], failed["error"]) == (5, "the receiver answered 500")

    server.answer = lambda _: 200
    http.post(f"/v1/webhooks/{hook['id']}/deliveries/{failed['id']}/retry").raise_for_status()
    assert outbox.send_next(backend, hook["id"])
    assert len({(request.id, request.body) for request in server.requests}) == 1
    outbox.forget_old(backend)
    assert listed(http, hook)[0]["error"] is None
    change(backend, deliveries, expires_at=0)
    outbox.forget_old(backend)
    assert listed(http, hook) == []


def test_pauses_heed_the_receiver_and_stay_within_an_hour():
    assert outbox.pause_after(1, retry_after=120) == 120
    assert outbox.pause_after(1, retry_after=1e99) == 3600 >= outbox.pause_after(10_000) >= 2880


@sqlite_only
def test_an_answer_of_410_disables_the_endpoint(backend, http, server, hook):
    server.answer = lambda _: 410
    path = f"/v1/webhooks/{hook['id']}"
    cancelled_job(http)
    outbox.send_next(backend, hook["id"])
    assert not http.get(path).json()["enabled"] and http.post(f"{path}/ping").status_code == 409
    assert http.put(path, json={"url": server.url}).json()["enabled"]
    assert http.post(f"{path}/ping").json()["event"]["type"] == "ping"


@sqlite_only
def test_a_slow_receiver_holds_up_no_job_and_no_other_tenant(backend, http, server, hook):
    released = threading.Event()
    server.answer = lambda _: released.wait(60) and 204
    backend.settings = backend.settings.model_copy(update={"webhook_seconds": 60})
    for _ in range(THREADS_PER_ENDPOINT + 2):
        http.post(f"/v1/webhooks/{hook['id']}/ping")
    with in_process(backend, "rival") as rival, receiver() as quick, sending_webhooks(backend):
        until(lambda: len(server.requests) == THREADS_PER_ENDPOINT)
        rival.post("/v1/webhooks", json={"url": quick.url})
        own = upload(http)
        upload(rival)
        drain(backend, "single")
        until(lambda: quick.requests)
        assert http.get(f"/v1/jobs/{own['id']}").json()["status"] == "succeeded"
        assert len(server.requests) == THREADS_PER_ENDPOINT
        released.set()
        until(lambda: not listed(http, hook, status="pending"))


@sqlite_only
def test_a_silent_receiver_is_given_up_on(backend, http, server, hook):
    server.answer = lambda _: time.sleep(5) or 204
    backend.settings = backend.settings.model_copy(update={"webhook_seconds": 0.2})
    http.post(f"/v1/webhooks/{hook['id']}/ping")
    assert not outbox.send_next(backend, hook["id"])
    assert listed(http, hook, status="failed")[0]["error"].endswith(("in 0.2 s", "timed out"))


@sqlite_only
def test_bad_endpoints_are_refused(http, server, hook, names):
    names["inside.test"] = ["10.1.2.3"]
    urls = ["http://inside.test", "http://[::1]", "http://0x0a010203", "ftp://a.test", "a.test"]
    for url in [*urls, "http://me:secret@a.test"]:
        for method, path in (("POST", "/v1/webhooks"), ("PUT", f"/v1/webhooks/{hook['id']}")):
            answer = http.request(method, path, json={"url": url})
            assert answer.status_code == 422 and answer.json()["detail"].startswith("url: "), url
    added = [
        http.post("/v1/webhooks", json={"url": server.url}) for _ in range(endpoints.MAX_WEBHOOKS)
    ]
    assert [answer.status_code for answer in added[-2:]] == [201, 409]


def test_the_clients_methods(sqlite_client, server):
    client = sqlite_client
    hook = client.add_webhook(server.url, events=["job.failed"])
    assert client.replace_webhook(hook, server.url, name="Bot") == client.webhooks()[0]
    ping = client.ping_webhook(hook["id"])
    until(lambda: client.deliveries(hook, status="delivered"))
    client.retry_delivery(hook, ping)
    until(lambda: len(server.requests) == 2)
    assert {request.id for request in server.requests} == {ping["id"]}
    client.delete_webhook(hook)
    assert client.webhooks() == []
