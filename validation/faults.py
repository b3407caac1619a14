"""The fault run: jobs go through a cluster on loopback while its parts are killed and restarted.

python -m validation.faults            500 jobs, on Postgres and Redis
python -m validation.faults restart    `offball serve` is killed in mid-job and started again
"""

import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from offball.client import Client
from services.tenants import keys
from testkit import servers
from testkit.cluster import cluster
from testkit.faults import SETTINGS, TENANT, Load, Trial, holds
from testkit.servers import until
from testkit.uploads import simulated_files, upload


def full_run(folder: Path) -> bool:
    load = Load(matches=20, analyses=24)
    faults = 2 * [
        *("kill_child", "restart_redis", "kill_worker", "kill_api"),
        *("kill_child", "freeze_worker", "restart_postgres"),
    ]
    with (
        servers.running(servers.QuickPostgres) as postgres,
        servers.running(servers.Redis) as redis,
        cluster(folder, servers.fresh_settings(postgres, redis) | SETTINGS) as started,
    ):
        apis, workers = [started.api() for _ in range(2)], [started.worker() for _ in range(3)]
        started.await_start(len(workers))
        figures = Trial(started, load, apis, workers, (postgres, redis)).run(faults)
    for name, count in Counter(faults).items():
        print(f"{name.replace('_', ' '):<32} {count}")
    for name, count in figures.items():
        print(f"{name:<32} {count}")
    return holds(figures, load)


def restart(folder: Path) -> bool:
    """With the default lease and sweep."""
    with cluster(folder, {}) as started:
        node = started.api("serve")
        started.await_start(1)
        with Client(node.url, keys.create(started.backend, TENANT)) as client:
            match_id = upload(client, simulated_files("soccer", 300))
            grid = {"nx": 128, "ny": 96}
            job = client.run("maps", match_id=match_id, model="ppcf", frames="all", grid=grid)
            until(lambda: client.job(job)["progress"] > 0)
            node.kill()
            killed = time.monotonic()
            node.start()
            until(node.answers, 300)
            client.wait(job)
            seconds, attempt = time.monotonic() - killed, client.job(job)["attempt"]
    print(f"attempt {attempt} succeeded {seconds:.0f} s after the kill")
    return attempt == 2 and seconds <= 90


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        check = restart if sys.argv[1:] == ["restart"] else full_run
        sys.exit(0 if check(Path(scratch)) else "the run did not hold")
