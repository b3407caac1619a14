"""Batches and schedules step by step, with a kind of job that does as the test says."""

import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from typing import Literal
from zoneinfo import ZoneInfo

import pytest
from sqlalchemy import insert, update

from models.domain.types import InputError, Schema
from services.batches import advance, records, schedules, steps, store
from services.batches.schedules import NewSchedule, Timetable
from services.batches.selection import Selection
from services.batches.store import NewBatch
from services.core.errors import BusyError, LimitError
from services.jobs import ledger
from services.jobs import records as jobs
from services.jobs.job_type import JobType, Plan, Result
from services.jobs.registry import JOB_TYPES
from services.jobs.submit import submit
from services.storage import tables
from services.storage.paging import Paging
from worker.consumer import drain

EACH, ALL = {"kind": "each"}, {"kind": "all"}


class Each(Schema):
    kind: Literal["each"]
    match_id: str
    after: str | None = None


class All(Schema):
    kind: Literal["all"]
    match_ids: list[str]


class Seen(Result):
    request: Each | All


@pytest.fixture
def broken(monkeypatch):
    """The matches on which jobs fail."""
    broken = set()

    def run(_, spec):
        if getattr(spec, "match_id", None) in broken:
            raise InputError("it is broken")
        return Seen(request=spec)

    def plan(_, __, request):
        return Plan(request, [], getattr(request, "match_id", None))

    for name, request in (("each", Each), ("all", All)):
        monkeypatch.setitem(JOB_TYPES, name, JobType(request, Seen, run, request, plan))
        monkeypatch.setitem(steps._requests(), name, request)
    return broken


@pytest.fixture
def league(backend, broken):
    """The tenant `club`, with the matches m0, m1 and m2, played on 1, 2 and 3 May."""
    with backend.write() as db:
        for at, sport in enumerate(["soccer", "soccer", "ultimate"]):
            row = {"id": f"m{at}", "tenant": "club", "sport": sport, "date": f"2024-05-0{at + 1}"}
            db.execute(
                insert(tables.matches).values(**row, provider="", created_at=at, ingest_job="")
            )
        tags = [("m0", "cup"), ("m1", "cup"), ("m1", "final")]
        db.execute(insert(tables.match_tags), [{"match_id": m, "tag": tag} for m, tag in tags])
    return backend


def start(backend, **body):
    return store.accept(backend, "club", NewBatch(**body))


def items(backend, batch_id):
    page = records.item_page(backend, "club", batch_id, Paging())
    return {(item.step, item.match_id): item for item in page.items}


def asked(backend, item):
    return Seen.model_validate_json(jobs.result(backend, "club", item.job_id)).request


def test_matches_are_selected_by_every_condition_given(league):
    for conditions, expected in [
        ({}, "m0 m1 m2"),
        ({"sport": "soccer"}, "m0 m1"),
        ({"date_from": "2024-05-02"}, "m1 m2"),
        ({"date_from": "2024-05-02", "date_to": "2024-05-02"}, "m1"),
        ({"tags": ["cup", "final"]}, "m1"),
        ({"last_days": 7}, ""),
        ({"last_days": 36_500}, "m0 m1 m2"),
        ({"ids": ["m2", "m0", "m0", "x"], "tags": ["cup"]}, "m0 x"),
    ]:
        with league.read() as db:
            assert Selection(**conditions).match_ids(db, "club") == expected.split(), conditions
            assert Selection(**conditions | {"ids": None}).match_ids(db, "other") == []


def test_a_retry_runs_the_failures_and_then_what_went_without_them(league, broken):
    broken.add("m1")
    batch_id = start(league, analyses=[EACH, EACH | {"after": {"job_of": "each"}}, ALL])
    with ThreadPoolExecutor(3) as workers:
        list(workers.map(lambda _: drain(league, "batch"), range(3)))
    drain(league, "batch")
    first = items(league, batch_id)
    assert records.get(league, "club", batch_id).status == "failed"
    assert first[0, "m1"].error == "it is broken" and "needs the step" in first[1, "m1"].error
    assert asked(league, first[1, "m2"]).after == first[0, "m2"].job_id
    assert asked(league, first[2, None]).match_ids == ["m0", "m2"]

    broken.clear()
    assert records.retry(league, "club", batch_id).status == "running"
    drain(league, "batch")
    second = items(league, batch_id)
    assert records.get(league, "club", batch_id).counts["succeeded"] == 7
    assert second[1, "m2"] == first[1, "m2"]
    assert asked(league, second[2, None]).match_ids == ["m0", "m1", "m2"]


def test_cancelling_a_batch_spares_the_jobs_that_others_want(league):
    batch_id = start(league, analyses=[EACH, ALL])
    advance.advance(league)
    wanted = submit(league, "club", Each(kind="each", match_id="m2"))
    other = start(league, analyses=[EACH], matches={"ids": ["m1"]})
    advance.advance(league)
    assert records.dismiss(league, "club", batch_id).counts["cancelled"] == 4
    assert jobs.get(league, "club", items(league, batch_id)[0, "m0"].job_id).status == "cancelled"
    assert ledger.claim_next(league, "single").job_id == wanted.id
    drain(league, "batch")
    assert records.get(league, "club", other).status == "succeeded"


def test_batches_are_limited_in_size(league):
    league.settings = league.settings.model_copy(update={"max_batch_items": 4})
    with pytest.raises(LimitError, match="6 jobs"):
        start(league, analyses=[EACH, EACH])
    start(league, analyses=[EACH])
    with pytest.raises(BusyError):
        start(league, analyses=[EACH])


def test_a_schedule_that_was_missed_for_a_week_fires_once_among_many_processes(league):
    made = [
        schedules.create(league, "club", NewSchedule(cron="0 3 * * *", batch=batch))
        for batch in ({"analyses": [EACH]}, {"analyses": [EACH], "matches": {"tags": ["none"]}})
    ]
    with league.write() as db:
        db.execute(update(tables.schedules).values(next_at=time.time() - 7 * 86400))
    with ThreadPoolExecutor(8) as processes:
        list(processes.map(lambda _: schedules.fire_due(league), range(16)))
    fired, empty = (schedules.get(league, "club", schedule.id) for schedule in made)
    [batch] = records.list_page(league, "club", Paging(), None).items
    assert (fired.last_batch_id, fired.error) == (batch.id, None)
    assert fired.next_at > datetime.now(UTC) and "no match meets" in empty.error


def test_a_nightly_time_comes_once_on_the_nights_when_the_clocks_change():
    berlin = Timetable(cron="30 2 * * *", timezone=ZoneInfo("Europe/Berlin"))

    def after(moment):
        following = berlin.after(datetime.fromisoformat(f"2026-{moment}Z").timestamp())
        return f"{datetime.fromtimestamp(following, UTC):%m-%d %H:%M}"

    assert after("03-28 12:00") == "03-29 01:00"  # 02:30 does not exist
    assert after("10-24 12:00") == "10-25 00:30"
    assert after("10-25 00:30") == after("10-25 01:10") == "10-26 01:30"
