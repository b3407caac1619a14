"""Batches and schedules step by step, with a kind of job that does as the test says."""

import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from typing import Literal
from zoneinfo import ZoneInfo

import pytest
from sqlalchemy import insert, select, update

from models.domain.types import InputError, Schema
from services.batches import advance, records, schedules, steps, store
from services.batches.schedules import NewSchedule, Timetable
from services.batches.selection import Selection
from services.batches.store import NewBatch
from services.core.errors import BusyError, LimitError
from services.jobs import ledger, runner
from services.jobs import records as jobs
from services.jobs.job_type import JobContext, JobType, Plan, Result
from services.jobs.registry import JOB_TYPES
from services.jobs.runner import run_claim
from services.jobs.submit import submit
from services.matches.match_sets import MAX_MATCHES
from services.storage import tables
from services.storage.database import new_id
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

    def plan(backend, _, request):
        match_id = getattr(request, "match_id", None)
        read = tables.matches.c.id.in_(getattr(request, "match_ids", [match_id]))
        with backend.read() as db:
            inputs = db.scalars(select(tables.matches.c.ingest_job).where(read)).all()
        return Plan(request, sorted(inputs), match_id)

    for name, request in (("each", Each), ("all", All)):
        monkeypatch.setitem(JOB_TYPES, name, JobType(request, Seen, run, request, plan))
        monkeypatch.setitem(steps._requests(), name, request)
    return broken


def match_row(at):
    row = {"id": f"m{at}", "tenant": "club", "sport": "soccer", "provider": ""}
    return row | {"created_at": at, "ingest_job": ""}


def change(backend, match_id, **columns):
    with backend.write() as db:
        db.execute(update(tables.matches).filter_by(id=match_id).values(**columns))


def read_anew(backend, match_id):
    """Gives the match a new ingest job, as new events do."""
    row = {"id": new_id(), "tenant": "club", "kind": "ingest", "match_id": match_id, "spec": "{}"}
    with backend.write() as db:
        db.execute(insert(tables.jobs).values(**row, status="succeeded", created_at=0))
        ledger.cancel_readers(db, match_id)
    change(backend, match_id, ingest_job=row["id"])


@pytest.fixture
def league(backend, broken):
    """The tenant `club`, with the matches m0, m1 and m2, played on 1, 2 and 3 May."""
    with backend.write() as db:
        rows = [match_row(at) | {"date": f"2024-05-0{at + 1}"} for at in range(3)]
        db.execute(insert(tables.matches), rows)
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
    change(league, "m2", sport="ultimate")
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


def test_a_retry_keeps_to_the_limit_on_open_items(league):
    league.settings = league.settings.model_copy(update={"max_batch_items": 4})
    cancelled = start(league, analyses=[EACH])
    records.dismiss(league, "club", cancelled)
    start(league, analyses=[EACH])
    with pytest.raises(BusyError, match="3 jobs to go"):
        records.retry(league, "club", cancelled)
    drain(league, "batch")
    assert records.retry(league, "club", cancelled).counts["waiting"] == 3


@pytest.mark.parametrize("during", [True, False])
def test_a_batch_never_ends_well_on_results_that_are_outdated_or_gone(league, during):
    for match_id in ("m0", "m1", "m2"):
        read_anew(league, match_id)
    batch_id = start(league, analyses=[EACH, ALL])
    if during:
        advance.advance(league)
        while claim := ledger.claim_next(league, "batch"):
            run_claim(league, claim, lambda: False)
    else:
        drain(league, "batch")
    read_anew(league, "m1")
    drain(league, "batch")
    assert records.get(league, "club", batch_id).status == ("cancelled" if during else "succeeded")
    before = items(league, batch_id)
    jobs.dismiss(league, "club", before[0, "m2"].job_id)

    records.retry(league, "club", batch_id)
    drain(league, "batch")
    after = items(league, batch_id)
    assert records.get(league, "club", batch_id).status == "succeeded"
    assert not any(jobs.get(league, "club", item.job_id).outdated for item in after.values())
    assert after[0, "m0"] == before[0, "m0"]


@pytest.mark.parametrize(
    "body", [{"reports": [{"report": "high_control"}]}, {"analyses": [{"kind": "train"}]}]
)
def test_a_step_for_all_matches_takes_a_season_or_is_refused_at_once(league, body):
    with league.write() as db:
        db.execute(insert(tables.matches), [match_row(at) for at in range(3, MAX_MATCHES + 1)])
    with pytest.raises(InputError, match=r"cannot take these 2,001: .*at most 2000"):
        start(league, **body)
    change(league, "m2", sport="ultimate")
    with pytest.raises(InputError, match="soccer and ultimate"):
        start(league, **body)
    batch_id = start(league, **body, matches={"sport": "soccer"})
    assert records.get(league, "club", batch_id).matches == MAX_MATCHES


def test_a_job_on_many_matches_has_a_longer_time_limit(league, monkeypatch):
    monkeypatch.setattr(runner, "MATCHES_PER_LIMIT", 2)
    for match_id in ("m0", "m1", "m2"):
        read_anew(league, match_id)
    submit(league, "club", All(kind="all", match_ids=["m0", "m1", "m2"]))
    context = JobContext(league, ledger.claim_next(league, "single"))
    assert runner._past_time_limit(context, 7100) is None
    assert "7200 s" in runner._past_time_limit(context, 7300)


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


@pytest.mark.parametrize("cron", ["30 2 * * *", "0 30 2 * * *"])
def test_a_nightly_time_comes_once_on_the_nights_when_the_clocks_change(cron):
    berlin = Timetable(cron=cron, timezone=ZoneInfo("Europe/Berlin"))

    def after(moment):
        following = berlin.after(datetime.fromisoformat(f"2026-{moment}Z").timestamp())
        return f"{datetime.fromtimestamp(following, UTC):%m-%d %H:%M}"

    assert after("03-28 12:00") == "03-29 01:00"  # 02:30 does not exist
    assert after("10-24 12:00") == "10-25 00:30"
    assert after("10-25 00:30") == after("10-25 01:10") == "10-26 01:30"


def test_seconds_are_kept_and_an_hourly_time_comes_in_both_of_the_repeated_hours():
    def fired(cron):
        timetable = Timetable(cron=cron, timezone=ZoneInfo("Europe/Berlin"))
        moment = datetime.fromisoformat("2026-10-25 00:00Z").timestamp()
        for _ in range(3):
            moment = timetable.after(moment)
            yield f"{datetime.fromtimestamp(moment, UTC):%d %X}"

    assert list(fired("10,40 30 2 * * *")) == ["25 00:30:10", "25 00:30:40", "26 01:30:10"]
    assert list(fired("10 30 * * * *")) == ["25 00:30:10", "25 01:30:10", "25 02:30:10"]
