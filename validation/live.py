"""How a live stream compares with the finished match, and what it keeps through faults.

python -m validation.live ../shared/data/soccer
python -m validation.live faults
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from testkit import live_faults, servers
from testkit.cluster import cluster
from testkit.datasets import koeln
from testkit.live import agreement
from testkit.reading import read


def fault_run() -> bool:
    faults = 2 * ["kill_api", "restart_redis", "restart_postgres"]
    with (
        TemporaryDirectory() as folder,
        servers.running(servers.Postgres) as postgres,
        servers.running(servers.Redis) as redis,
        cluster(Path(folder), servers.fresh_settings(postgres, redis)) as started,
    ):
        figures = live_faults.run(started, (postgres, redis), faults, replaces=True)
    for name, count in figures.items():
        print(f"{name:<36} {count}")
    return live_faults.holds(figures, faults)


def compare(folder: Path) -> None:
    names = ("tracking.txt.gz", "events.json.gz", "metadata.xml.gz")
    files = (koeln.unzipped(folder / "metrica-epts-84s", name) for name in names)
    matches = {
        "Köln": koeln.match(folder / "koeln-bayern-20min"),
        "Metrica": read(*files, provider="metrica_epts"),
    }
    for name, match in matches.items():
        for events in (False, True):
            figures = {what: round(value, 4) for what, value in agreement(match, events).items()}
            print(name, "with events" if events else "positions alone", figures)


if __name__ == "__main__":
    if sys.argv[1] == "faults":
        sys.exit(0 if fault_run() else "the run did not hold")
    compare(Path(sys.argv[1]))
