"""Fill both back ends with simulated matches and every kind of job, and record the answers.

`make.py` runs this on the released code, so its imports are that commit's.
"""

import gzip
import json
import lzma
import subprocess
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from answers import answer
from services.backend import Backend
from services.gps_samples import rugby_upload
from sqlalchemy import update
from tests.cluster import settings_from
from tests.services.readers.test_statsbomb import EVENTS, FRAMES
from worker.shift import drain

from migrations import schema
from models.simulation import simulate
from services import exports, keys, limits
from services.jobs import ledger
from services.storage.tables import schedules
from tests import servers
from tests.in_process import in_process
from tests.plays import PARAMS, gap_play

HERE = Path(__file__).parent
GRID = {"nx": 8, "ny": 6}
MAPS = {"kind": "maps", "model": "ppcf", "grid": GRID, "frames": {"rate": 1}}


def simulated(sport, seconds, seed=0, periods=1, hide_ball=None, events_late=0.0):
    match = simulate(sport, seconds, seed=seed, rate=5, periods=periods)
    tracking = exports.tracking_table(match, match.players, simulated=True)
    if hide_ball is not None:
        hidden = pl.when(~hide_ball).then(pl.col("ball_x", "ball_y"))
        tracking = tracking.drop("Holder", "Possession").with_columns(hidden)
    events = exports.events_table(match.events, simulated=True)
    if events_late:
        events = events.drop("^.* Frame$").with_columns(pl.col("^.* Time .s.$") + events_late)
    return [
        (role, (f"{role}.csv.gz", gzip.compress(table.write_csv(float_precision=2).encode())))
        for role, table in (("tracking", tracking), ("events", events))
    ]


class Club:
    """A tenant, whose jobs run in this process."""

    def __init__(self, backend, http):
        self.backend = backend
        self.http = http

    def send(self, method, path, **request):
        response = self.http.request(method, f"/v1/{path}", **request)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def work(self):
        for queue in ("single", "training", "batch"):
            drain(self.backend, queue)

    def finish(self, job, status="succeeded"):
        self.work()
        job = self.send("GET", f"jobs/{job['id']}")
        assert job["status"] == status, job
        return job

    def post_match(self, name, sport, files, **fields):
        form = {k: v if isinstance(v, str) else json.dumps(v) for k, v in fields.items()}
        return self.send("POST", "matches", data={"name": name, "sport": sport} | form, files=files)

    def upload(self, *arguments, **fields):
        return self.finish(self.post_match(*arguments, **fields))["match_id"]

    def run(self, kind, **fields):
        return self.finish(self.send("POST", "jobs", json={"kind": kind} | fields))["id"]


def store_soccer(club):
    files = simulated("soccer", 10, periods=2, events_late=0.4)
    options = {"team_names": {"home": "Red", "away": "Blue"}}
    match = club.upload("plain", "soccer", files, tags="league", date="2026-03-01", options=options)
    for model in ("ppcf", "obso", "pbcf", "bimos"):
        club.run(**MAPS | {"model": model}, match_id=match)
    club.run("ball", match_id=match, hide_tracked=True)
    club.run("clip", match_id=match, start=0, end=0.2, width=480)
    club.run("report", report="high_control", match_ids=[match], grid=GRID)

    files = simulated("soccer", 12, 1, hide_ball=pl.col("Time [s]").is_between(4, 6))
    for name, options in (("gaps", {}), ("filled", {"fill_ball": True})):
        match = club.upload(name, "soccer", files, options=options, analyses=[MAPS])
        club.run("ball", match_id=match)

    files = [("events", ("e.json", json.dumps(EVENTS))), ("meta", ("f.json", json.dumps(FRAMES)))]
    match = club.upload("snapshots", "soccer", files, provider="statsbomb")
    club.run(**MAPS | {"model": "obso", "frames": "events"}, match_id=match)
    club.run("report", report="evaluation", match_ids=[match])


def store_gps(club):
    sent = rugby_upload(15)
    files = [("tracking", (f"{k}.gz", gzip.compress(v))) for k, v in sent.tracking.items()]
    files.append(("events", ("coded.xml", sent.events)))
    match = club.upload("gps", "rugby", files, provider="catapult", options=sent.options)
    club.run(**MAPS, match_id=match)
    club.run("ball", match_id=match, method="handler")


def store_runs(club):
    match = club.upload("run", "ultimate", [("tracking", ("play.csv", gap_play()))])
    club.run("timing", match_id=match, params=PARAMS)
    club.run(**MAPS | {"model": "wuppcf"}, match_id=match)
    for report in ("run_values", "run_habits"):
        club.run("report", report=report, match_ids=[match], params=PARAMS)
    # A parameter set outlives its matches, which would make the fixtures large.
    long = [club.upload("long", "ultimate", simulated("ultimate", 300, seed)) for seed in (0, 1)]
    club.run("calibrate", name="ours", match_ids=long, folds=2)
    for each in long:
        club.send("DELETE", f"matches/{each}")


def store_forecasts(club):
    match = club.upload("forecast", "basketball", simulated("basketball", 90))
    trained = club.run("train", match_ids=[match], horizon=16, architecture="pooled_ridge")
    club.run("forecast", match_id=match, forecaster_id=trained, stride=50)
    club.run("report", report="forecast", match_ids=[match])


def store_changes(club):
    match = club.upload("replaced", "basketball", simulated("basketball", 6), external_id="7")
    club.run(**MAPS, match_id=match)
    tracking, events = simulated("basketball", 8, 1)
    club.upload("replaced", "basketball", [tracking], external_id="7", replace=True)
    club.finish(club.send("PUT", f"matches/{match}/events", files=[events]))
    club.run(**MAPS | {"model": "pbcf"}, match_id=match)
    club.finish(club.post_match("bad", "soccer", [("tracking", ("t.csv", "a,b\n1,2"))]), "failed")
    unwanted = club.send("POST", "jobs", json={"kind": "ball", "match_id": match})
    club.send("DELETE", f"jobs/{unwanted['id']}")


def store_batches(club):
    report = {"report": "high_control", "grid": GRID, "threshold": 0.6}
    batch = {"matches": {"tags": ["league"]}, "analyses": [MAPS], "reports": [report]}
    club.send("POST", "batches", json=batch)
    club.send("POST", "schedules", json={"cron": "0 3 1 1 *", "batch": batch})
    with club.backend.write() as db:
        db.execute(update(schedules).values(next_at=0))
    club.work()


def leave_unfinished(club):
    """Leave a job that a lost worker held, a queued job, a queued upload and a waiting batch."""
    [match] = club.send("GET", "matches?tag=league")["items"]
    for body in (MAPS | {"frames": "events"}, {"kind": "ball", "method": "handler"}):
        club.send("POST", "jobs", json=body | {"match_id": match["id"]})
    assert ledger.claim_next(club.backend, "single")
    club.post_match("queued", "basketball", simulated("basketball", 6, 2), analyses=[MAPS])
    analyses = [MAPS | {"frames": {"rate": 2}}]
    club.send("POST", "batches", json={"matches": {"tags": ["league"]}, "analyses": analyses})


def job_paths(club, job):
    yield from (f"jobs/{job['id']}", f"jobs/{job['id']}/result")
    match, own = f"matches/{job['match_id']}", f"job={job['id']}"
    if job["status"] != "succeeded":
        return
    if job["kind"] == "maps":
        for form in ("json", "geojson"):
            yield f"{match}/maps/{job['subject']}?time=5&format={form}&{own}"
        yield f"{match}/series/{job['subject']}"
        yield f"{match}/series/{job['subject']}?format=csv&{own}"
        yield f"{match}/playback?start=3&end=7&model={job['subject']}"
    elif job["kind"] == "ball":
        yield f"{match}/tracking?ball={job['id']}"
        yield f"{match}/playback?start=3&end=7&ball={job['id']}"
    elif job["kind"] == "timing":
        assert club.send("GET", f"{match}/runs")["items"]
        for rest in ("", "/0", "/0?shift=best", "/0/playback", "/0/map?time=6", "/0?format=svg"):
            yield f"{match}/runs{rest}"
    elif job["kind"] == "clip":
        yield f"{match}/clips/{job['id']}"
    elif job["kind"] == "train":
        yield from (f"forecasters/{job['id']}", f"forecasters/{job['id']}/weights")
    elif job["kind"] == "forecast":
        yield from (f"{match}/forecasts", f"{match}/forecasts?period=1&start=20&end=22&stride=5")
    elif job["kind"] == "report" and job["subject"] == "forecast":
        yield f"jobs/{job['id']}/forecast-plots/errors?width=480"


def paths(club):
    yield from ("usage", "matches", "jobs", "forecasters", "batches", "schedules")
    for match in club.send("GET", "matches")["items"]:
        path = f"matches/{match['id']}"
        yield from (path, f"{path}/events", f"{path}/events?format=csv")
        yield from (f"{path}/tracking?end=70&format=csv", f"{path}/playback?start=3&end=7")
        yield f"{path}/tracking?velocities=true&start=3&end=7"
        if match["name"] in ("filled", "gps"):
            yield f"{path}/maps/ppcf?time=5&format=png&width=480"
            yield f"{path}/sequence?start=3&end=7&width=480"
    for job in club.send("GET", "jobs")["items"]:
        yield from job_paths(club, job)
    for batch in club.send("GET", "batches")["items"]:
        yield from (f"batches/{batch['id']}", f"batches/{batch['id']}/items")
    for schedule in club.send("GET", "schedules")["items"]:
        yield f"schedules/{schedule['id']}"


def record(name, folder, variables):
    backend = Backend(settings_from(folder, variables))
    schema.upgrade(backend)
    made = {role: keys.create(backend, "club", role) for role in ("write", "read")}
    made |= {"revoked": keys.create(backend, "club"), "stranger": keys.create(backend, "other")}
    keys.revoke(backend, made["revoked"])
    limits.assign(backend, "club", rate=5000, queued_jobs=77, storage_bytes=10**10)
    with in_process(backend, "club") as http:
        club = Club(backend, http)
        for step in (store_soccer, store_gps, store_runs, store_forecasts, store_changes):
            step(club)
        store_batches(club)
        leave_unfinished(club)
        answers = {path: answer(http.get(f"/v1/{path}")) for path in paths(club)}
    print(name, len(answers), "answers, of which these are refusals:")
    print(*(one["content"] for one in answers.values() if one["status"] != 200), sep="\n")
    recorded = json.dumps({"keys": made, "answers": answers}).encode()
    (HERE / f"{name}.json.xz").write_bytes(lzma.compress(recorded))
    with backend.read() as db:
        db.exec_driver_sql("VACUUM")
        if name == "sqlite":
            db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
    backend.engine.dispose()


def main():
    with TemporaryDirectory() as folder:
        record("sqlite", folder, {})
        with tarfile.open(HERE / "sqlite.tar.xz", "w:xz") as archive:
            for path in sorted(Path(folder).iterdir()):
                archive.add(path, path.name)
    with (
        TemporaryDirectory() as folder,
        servers.running(servers.QuickPostgres) as postgres,
        servers.running(servers.Redis) as redis,
    ):
        variables = servers.fresh_settings(postgres, redis)
        record("postgres", folder, variables)
        dump = [postgres.program("pg_dump"), "--no-owner", variables["OFFBALL_DATABASE_URL"]]
        (HERE / "postgres.sql.xz").write_bytes(lzma.compress(subprocess.check_output(dump)))


if __name__ == "__main__":
    main()
