"""What the season and scaling benchmarks share: a cluster, the real clip, and batches."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.support import data
from benchmarks.support.harness import back_end_settings
from offball.client import Client
from testkit.cluster import Cluster, cluster

CLIP = (
    [data.KOELN / f"{team}_tracking.csv.gz" for team in ("home", "away")],
    [data.KOELN / "events.csv"],
)


@contextmanager
def empty_cluster(back_end: str, **settings: object) -> Iterator[Cluster]:
    variables = {f"OFFBALL_{name.upper()}": str(value) for name, value in settings.items()}
    with (
        back_end_settings(back_end) as servers,
        TemporaryDirectory() as folder,
        cluster(Path(folder), variables | servers) as started,
    ):
        yield started


def start_batch(client: Client, analyses: list[dict], **matches: object) -> str:
    """Its path."""
    body = {"analyses": analyses, "matches": matches}
    return client.request("POST", "/v1/batches", json=body).headers["Location"]


def await_batch(client: Client, path: str) -> dict:
    while (batch := client.get(path, wait=60).json())["status"] == "running":
        pass
    assert batch["status"] == "succeeded", client.get(f"{path}/items", status="failed").text
    return batch
