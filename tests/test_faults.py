"""A short form of the fault run."""

from testkit.cluster import cluster
from testkit.faults import SETTINGS, Load, Trial, holds
from testkit.servers import fresh_settings


def test_every_job_commits_once_whatever_breaks(tmp_path, back_end, own_servers):
    load, faults = Load(matches=5, analyses=6), ["kill_child", "freeze_worker", "kill_worker"]
    variables = SETTINGS | {"OFFBALL_LEASE_SECONDS": "3"}
    if own_servers:
        variables |= fresh_settings(*own_servers)
        faults += ["restart_redis", "restart_postgres"]
    with cluster(tmp_path, variables) as started:
        apis, workers = [started.api()], [started.worker(), started.worker()]
        started.await_start(len(workers))
        figures = Trial(started, load, apis, workers, own_servers, replaces=False).run(faults)
    assert holds(figures, load) and figures["started more than once"] >= 2, figures
