"""A client for the HTTP interface. NumPy and Polars are imported when a method needs them."""

import io
import json
import os
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, cast
from urllib.parse import quote, urlencode

import httpx

from offball import retries
from offball.client_reports import ReportMethods
from offball.client_webhooks import WebhookMethods
from offball.errors import JobError, OffballError
from offball.inputs import Inputs, as_files
from offball.results import Job, Json, Map, Maps, MatchForecasts, OnProgress, Playback
from offball.suffixes import format_for

if TYPE_CHECKING:
    import polars as pl

    from offball.live import LiveStream

__all__ = ["Client", "Job", "JobError", "Json", "Map", "Maps", "OffballError", "Playback"]

URL = "http://127.0.0.1:8000"
CELLS_AT_ONCE = 2_000_000  # in one answer of `maps`
SECONDS_AT_ONCE = 300  # since the answer also has that window's tracking
LONGEST_POLL = 30.0

FilePath = Path | str


class _CountedFile(io.FileIO):
    """This file reports each time that it is read from."""

    on_read: Callable[[], None]

    def read(self, size: int | None = -1, /) -> bytes:
        data = super().read(size)
        self.on_read()
        return data


def _given(values: Mapping[str, Any]) -> Json:
    return {name: value for name, value in values.items() if value is not None}


def _path(collection: str, one: Mapping[str, Any] | str) -> str:
    return f"/v1/{collection}/{quote(one if isinstance(one, str) else one['id'], safe='')}"


def _refusal(response: httpx.Response) -> OffballError:
    # A proxy in front of the service answers in its own way.
    ours = response.headers.get("content-type") == "application/problem+json"
    detail = response.json()["detail"] if ours else response.reason_phrase
    return OffballError(detail, response.status_code)


class Client(ReportMethods, WebhookMethods):
    """`url` and `key` default to OFFBALL_URL and OFFBALL_KEY.

    A `window` is any of `period`, `start` and `end`. `job` names a maps job other than the current.
    """

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        timeout: float = 120,
        retries: int = 5,
    ) -> None:
        key = (key or os.environ.get("OFFBALL_KEY", "")).strip()
        # httpx would quote a header that it cannot send, and so put the key in a log.
        if not (key and key.isascii() and key.isprintable()):
            raise OffballError("give a key from `offball keys create`, or set OFFBALL_KEY", 401)
        self.url = (url or os.environ.get("OFFBALL_URL") or URL).rstrip("/")
        self.retries = retries
        headers = {"Authorization": f"Bearer {key}"}
        self.http = httpx.Client(base_url=self.url, headers=headers, timeout=timeout)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.http.close()

    def request(self, method: str, path: str, **arguments: Any) -> httpx.Response:
        """Call any route, with httpx's arguments."""
        response = retries.send(
            lambda: self.http.request(method, path, **arguments),
            retries.repeatable(method, path),
            self.retries,
        )
        if response.is_error or response.has_redirect_location:
            raise _refusal(response)
        return response

    def get(self, path: str, /, **query: Any) -> httpx.Response:
        return self.request("GET", str(httpx.URL(path).copy_merge_params(_given(query))))

    def items(self, path: str, /, **query: Any) -> Iterator[Json]:
        """Yield every item of a paged list."""
        offset = 0
        while offset is not None:
            page = self.get(path, **query, limit=1000, offset=offset).json()
            yield from page["items"]
            offset = page["next_offset"]

    def save(self, path: str, file: FilePath, /, **query: Any) -> Path:
        """Write a route's answer to a file, in the format that the file's suffix names.

        A list is written whole, unless a `limit` is given.
        """
        file = Path(file)
        url = httpx.URL(path).copy_merge_params(_given(query))
        if form := format_for(file, url.params.get("format")):
            url = url.copy_set_param("format", form)
        answer = self.get(str(url))
        is_page = answer.content.startswith(b'{"items":')
        if is_page and "limit" not in url.params:
            page = answer.json()
            while page["next_offset"] is not None:
                more = self.get(str(url), limit=1000, offset=page["next_offset"]).json()
                page = more | {"items": page["items"] + more["items"]}
            file.write_text(json.dumps(page, ensure_ascii=False), encoding="utf-8")
        else:
            file.write_bytes(answer.content)
        return file

    def upload(
        self,
        sport: str,
        tracking: Inputs = (),
        events: Inputs = (),
        meta: Inputs = (),
        on_progress: OnProgress | None = None,
        **fields: Any,
    ) -> Job:
        """Upload a match, and return the job that reads it.

        `tracking`, `events` and `meta` are each a path, a Polars or pandas frame, or a list of
        them. `tracking` and `events` may instead be kloppy datasets, which need no `provider`.
        `fields` are the upload's others, such as `provider`, `name` and `options`.
        """
        with as_files(tracking, events, meta) as inputs, ExitStack() as stack:
            fields = _given(fields) | inputs.providers
            data = {k: v if isinstance(v, str) else json.dumps(v) for k, v in fields.items()}
            opened = [
                (role, stack.enter_context(_CountedFile(os.fspath(path))))
                for role, path in inputs.files
            ]
            total = sum(os.fstat(file.fileno()).st_size for _, file in opened) or 1

            def report() -> None:
                if on_progress:
                    on_progress(sum(file.tell() for _, file in opened) / total)

            for _, file in opened:
                file.on_read = report
            sent = self.request("POST", "/v1/matches", data=data | {"sport": sport}, files=opened)
        return cast(Job, sent.json())

    def run(self, kind: str, **fields: Any) -> Job:
        """Start a job, or find the one that was already asked for."""
        return cast(Job, self.request("POST", "/v1/jobs", json={"kind": kind, **fields}).json())

    def job(self, job: Mapping[str, Any] | str, wait: float | None = None) -> Job:
        return cast(Job, self.get(_path("jobs", job), wait=wait).json())

    def wait(
        self,
        job: Mapping[str, Any] | str,
        on_progress: OnProgress | None = None,
        timeout: float = float("inf"),
    ) -> Json:
        """Return the job's result once it has one. After a TimeoutError the job goes on."""
        state = self.job(job) if isinstance(job, str) else job
        deadline = time.monotonic() + timeout
        poll = 0.2 if on_progress else min(LONGEST_POLL, (self.http.timeout.read or 60) / 2)
        while state["status"] in ("queued", "running"):
            if (left := deadline - time.monotonic()) <= 0:
                raise TimeoutError(f"job {state['id']} is still {state['status']}")
            state = self.job(state, min(poll, left))
            if on_progress:
                on_progress(state["progress"])
        if state["status"] != "succeeded":
            raise JobError(state["error"] or f"job {state['id']} was cancelled")
        return dict(self.get(f"{_path('jobs', state)}/result").json())

    def live(
        self, sport: str | None = None, *, id: str | None = None, **fields: Any
    ) -> "LiveStream":
        """Open a live stream and connect to it, or with `id` connect to one that is open.

        `fields` are those of `POST /v1/live`, such as `models`, `name` and `options`.
        """
        from offball.live import LiveStream

        if id is not None and (sport or fields):
            raise OffballError("id: names a stream that is open already, so give nothing else")
        if id is None:
            id = self.request("POST", "/v1/live", json=_given(fields) | {"sport": sport}).json()[
                "id"
            ]
        return LiveStream(self.request, self.http, _path("live", id))

    def cancel(self, job: Mapping[str, Any] | str) -> Job:
        """Cancel a job, and give it as it then is. One that had ended keeps its result."""
        try:
            self.request("POST", f"{_path('jobs', job)}/cancel")
        except OffballError as error:
            if error.status != 409:
                raise
        return self.job(job)

    def dismiss(self, job: Mapping[str, Any] | str) -> None:
        """Cancel a job, or delete one that has ended with its result."""
        self.request("DELETE", _path("jobs", job))

    def jobs(self, **filters: str | None) -> list[Job]:
        """List jobs, newest first. The filters are `match_id`, `kind` and `status`."""
        return cast(list[Job], list(self.items("/v1/jobs", **filters)))

    def matches(self, **filters: str | None) -> list[Json]:
        """List matches, newest first. Filter by `search`, `sport`, `external_id` or `tag`."""
        return list(self.items("/v1/matches", **filters))

    def match(self, match_id: str) -> Json:
        return dict(self.get(_path("matches", match_id)).json())

    def correct(self, match_id: str, **options: Any) -> Job:
        """Read the match's stored files again, with these options or `sport` over the old."""
        answer = self.request("PUT", f"{_path('matches', match_id)}/options", json=options)
        return cast(Job, answer.json())

    def delete_match(self, match_id: str) -> None:
        self.request("DELETE", _path("matches", match_id))

    def _table(self, match_id: str, name: str, query: Json) -> "pl.DataFrame":
        import polars as pl

        answer = self.get(f"{_path('matches', match_id)}/{name}", **query, format="parquet")
        return pl.read_parquet(io.BytesIO(answer.content))

    def tracking(self, match_id: str, **window: Any) -> "pl.DataFrame":
        """Return the frames in a window. This also takes `velocities`, `estimated` and `ball`."""
        return self._table(match_id, "tracking", window)

    def events(self, match_id: str, **window: Any) -> "pl.DataFrame":
        return self._table(match_id, "events", window)

    def save_cdf(self, match_id: str, folder: FilePath) -> list[Path]:
        """Write a soccer match's meta, tracking and events in the Common Data Format."""
        names = ["meta.json", "tracking.jsonl", "events.jsonl"]
        if not self.match(match_id)["frame_rate"]:
            names.remove("tracking.jsonl")
        Path(folder).mkdir(parents=True, exist_ok=True)
        paths = [Path(folder) / name for name in names]
        for path in paths:
            path.write_bytes(self.get(f"{_path('matches', match_id)}/cdf/{path.stem}").content)
        return paths

    def analysis(self, match_id: str, **query: Any) -> Json:
        """Return the `analysis` job's result: each team's totals, `missing` and `notes`."""
        return dict(self.get(f"{_path('matches', match_id)}/analysis", **query).json())

    def moments(self, match_id: str, **query: Any) -> "pl.DataFrame":
        """Return each attack's most dangerous moment. `query` filters and sorts."""
        return self._table(match_id, "moments", query)

    def passes(self, match_id: str, **query: Any) -> "pl.DataFrame":
        return self._table(match_id, "passes", query)

    def flow(self, match_id: str, **query: Any) -> "pl.DataFrame":
        return self._table(match_id, "flow", query)

    def detected_events(self, match_id: str, **query: Any) -> "pl.DataFrame":
        return self._table(match_id, "detected-events", query)

    def players(self, match_id: str | list[str] | None = None, **query: Any) -> "pl.DataFrame":
        """Return one match's players, or pool a list of matches or those that `query` selects."""
        import polars as pl

        if isinstance(match_id, str):
            return self._table(match_id, "players", query)
        if match_id is not None and not match_id:
            raise OffballError("match_id: the list is empty; leave it out for every match")
        answer = self.get("/v1/players", match_id=match_id, **query, format="parquet")
        if left_out := int(answer.headers["Offball-Matches-Not-Analysed"]):
            warnings.warn(
                f"selected matches with no analysis are left out: {left_out}", stacklevel=2
            )
        return pl.read_parquet(io.BytesIO(answer.content))

    def pass_options(self, match_id: str, pass_id: int, **query: Any) -> "pl.DataFrame":
        """Return a row for each teammate that a pass could have gone to."""
        import polars as pl

        path = f"{_path('matches', match_id)}/passes/{pass_id:d}"
        return pl.DataFrame(self.get(path, **query).json()["options"])

    def pass_picture(self, match_id: str, pass_id: int, file: FilePath, **query: Any) -> Path:
        """Write a pass with its options as .png or .svg."""
        return self.save(f"{_path('matches', match_id)}/passes/{pass_id:d}", file, **query)

    def table(self, path: str, /, **query: Any) -> "pl.DataFrame":
        """Return a paged list, such as a match's runs, with a row for each item."""
        import polars as pl

        return pl.DataFrame(list(self.items(path, **query)), infer_schema_length=None)

    def series(self, match_id: str, model: str = "ppcf", **window: Any) -> "pl.DataFrame":
        """Return a row for each stored map. A player's columns are `ID_share` and so on."""
        return self._table(match_id, f"series/{model}", window)

    def map(
        self, match_id: str, model: str = "ppcf", *, time: float, period: int = 1, **query: Any
    ) -> Map:
        """Return the stored map nearest that moment."""
        path = f"{_path('matches', match_id)}/maps/{model}"
        return Map.of(self.get(path, period=period, time=time, **query).json())

    def playback(self, match_id: str, *, start: float, end: float, **query: Any) -> Playback:
        """Return positions as arrays, with the maps of `model` if one is named."""
        path = f"{_path('matches', match_id)}/playback"
        return Playback.of(self.get(path, start=start, end=end, **query).content)

    def maps(self, match_id: str, model: str = "ppcf", **window: Any) -> Maps:
        """Return every stored map in the window, however many requests that takes."""
        import numpy as np

        path = f"{_path('matches', match_id)}/series/{model}"
        found = self.get(path, **window | {"players": False}).json()
        period, times = np.array(found["period"], np.int64), np.array(found["time"], np.float64)
        source = {"model": model, "job": found["job_id"]}
        grid = self.playback(match_id, start=0, end=0, **source).about["grid"]
        values = np.empty((len(times), grid["ny"], grid["nx"]), np.float32)
        first = 0
        most = max(1, CELLS_AT_ONCE // (grid["nx"] * grid["ny"]))
        while first < len(times):
            ahead = slice(first, first + most)
            start = float(times[first])
            near = (period[ahead] == period[first]) & (times[ahead] <= start + SECONDS_AT_ONCE)
            stop = first + int(near.sum())
            part = {"period": int(period[first]), "start": start, "end": float(times[stop - 1])}
            values[first:stop] = self.playback(match_id, **part, **source).maps
            first = stop
        teams = np.array(found["attacking_team"], str)
        about = {name: found.get(name) for name in ("job_id", "choices")}
        totals = np.float32(found["team_value"])
        live = None if found.get("in_play") is None else np.array(found["in_play"], np.bool_)
        return Maps(values, grid, period, times, teams, np.asarray(totals), live, **about)

    def forecasts(self, match_id: str, **window: Any) -> MatchForecasts:
        """Return a `forecast` job's paths in a window. This also takes `stride` and `futures`."""
        path = f"{_path('matches', match_id)}/forecasts"
        return MatchForecasts.of(self.get(path, **{"players": True} | window).json())

    def forecast(self, window: Json, **fields: Any) -> Json:
        """Forecast from the latest frames at once. `fields` are such as `sport` and `futures`."""
        return dict(self.request("POST", "/v1/forecast", json={"window": window, **fields}).json())

    def evaluate(self, sport: str, scene: Json, model: str = "ppcf", **fields: Any) -> Map:
        """Compute one scene's map at once. `fields` are `grid`, `pitch` and `params`."""
        body = {"sport": sport, "scene": scene, "model": model, **fields}
        return Map.of(self.request("POST", "/v1/evaluate", json=body).json())

    def evaluate_passes(
        self, sport: str, scene: Json, picture: FilePath | None = None, **fields: Any
    ) -> Json:
        """Compute one scene's pass options, and draw them into `picture` (.png or .svg) if given.

        `fields` are `pitch`, `params` and `parameter_set`.
        """
        path, body = "/v1/evaluate/passes", {"sport": sport, "scene": scene, **fields}
        if picture:
            query = {"format": Path(picture).suffix[1:].lower()}
            Path(picture).write_bytes(self.request("POST", path, json=body, params=query).content)
        return dict(self.request("POST", path, json=body).json())

    def picture(
        self, match_id: str, file: FilePath, model: str = "ppcf", *, time: float, **query: Any
    ) -> Path:
        """Write the map nearest that moment as .png, .svg, .geojson or .json."""
        return self.save(f"{_path('matches', match_id)}/maps/{model}", file, time=time, **query)

    def clip(
        self, match_id: str, file: FilePath, on_progress: OnProgress | None = None, **fields: Any
    ) -> Path:
        """Run a `clip` job and write it as .gif, .webp or .mp4."""
        form = Path(file).suffix[1:].lower()
        made = self.wait(self.run("clip", match_id=match_id, format=form, **fields), on_progress)
        return self.save(made["url"], file)

    def link(self, match_id: str, **moment: Any) -> str:
        """Return the viewer's address at `period`, `time` and `model`. It holds no key."""
        return f"{self.url}/#{urlencode({'match': match_id} | _given(moment))}"
