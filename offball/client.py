"""A client for the HTTP interface."""

import json
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

import httpx

Json = dict[str, Any]
Files = Sequence[Path | str]


class OffballError(Exception):
    """The service refused a request."""


class JobError(OffballError):
    """A job failed or was cancelled."""


class Client:
    def __init__(self, url: str, key: str) -> None:
        headers = {"Authorization": f"Bearer {key}"}
        self.http = httpx.Client(base_url=url, headers=headers, timeout=120)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.http.close()

    def request(self, method: str, path: str, **arguments: Any) -> httpx.Response:
        response = self.http.request(method, path, **arguments)
        if response.is_error:
            raise OffballError(f"{response.status_code}: {response.text}")
        return response

    def upload(
        self, sport: str, tracking: Files, events: Files = (), meta: Files = (), **fields: Any
    ) -> Json:
        """Return the job that reads the files."""
        data = {k: v if isinstance(v, str) else json.dumps(v) for k, v in fields.items()}
        with ExitStack() as stack:
            files = [
                (role, stack.enter_context(Path(path).open("rb")))
                for role, paths in (("tracking", tracking), ("events", events), ("meta", meta))
                for path in paths
            ]
            sent = self.request("POST", "/v1/matches", data=data | {"sport": sport}, files=files)
        return dict(sent.json())

    def run(self, kind: str, **fields: Any) -> Json:
        """Return the job."""
        return dict(self.request("POST", "/v1/jobs", json={"kind": kind, **fields}).json())

    def wait(self, job: Json, on_progress: Callable[[float], None] | None = None) -> Json:
        """Return the job's result once it has one."""
        path = f"/v1/jobs/{job['id']}"
        while job["status"] in ("queued", "running"):
            job = self.request("GET", path, params={"wait": 0.2 if on_progress else 30}).json()
            if on_progress:
                on_progress(job["progress"])
        if job["status"] != "succeeded":
            raise JobError(job["error"] or f"job {job['id']} was cancelled")
        return dict(self.request("GET", f"{path}/result").json())
