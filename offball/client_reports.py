"""The client's methods for reports, playlists and a match's video."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote

import httpx

from offball.errors import OffballError
from offball.results import Job, Json, OnProgress

TimedTable = Literal["moments", "passes", "runs", "detected-events"]


def _match_path(match_id: str) -> str:
    return f"/v1/matches/{quote(match_id, safe='')}"


class ReportMethods(ABC):
    @abstractmethod
    def request(self, method: str, path: str, **arguments: Any) -> httpx.Response: ...

    @abstractmethod
    def save(self, path: str, file: Path | str, /, **query: Any) -> Path: ...

    @abstractmethod
    def run(self, kind: str, **fields: Any) -> Job: ...

    @abstractmethod
    def wait(self, job: Mapping[str, Any] | str, on_progress: OnProgress | None = None) -> Json: ...

    def analyse(self, match_id: str, on_progress: OnProgress | None = None) -> Json:
        """Return the match's current analysis, running one with the defaults if it has none."""
        try:
            return dict(self.request("GET", f"{_match_path(match_id)}/analysis").json())
        except OffballError as error:
            if error.status not in (404, 409):
                raise
        return self.wait(self.run("analysis", match_id=match_id), on_progress)

    def report(self, match_id: str, file: Path | str, job: str | None = None) -> Path:
        """Write the match report as .html or .pdf, analysing the match if need be."""
        if job is None:
            self.analyse(match_id)
        return self.save(f"{_match_path(match_id)}/report", file, job=job)

    def team_report(
        self, squad: str, file: Path | str, match_id: list[str] | None = None, **selection: Any
    ) -> Path:
        """Write the scouting report on one team as .html or .pdf.

        Matches that are named by id are analysed if need be. `selection` is as in `players`.
        """
        if match_id is not None and not match_id:
            raise OffballError("match_id: the list is empty; leave it out for every match")
        for one in [match_id] if isinstance(match_id, str) else match_id or []:
            self.analyse(one)
        return self.save("/v1/team-report", file, squad=squad, match_id=match_id, **selection)

    def playlist(self, match_id: str, table: TimedTable, file: Path | str, **query: Any) -> Path:
        """Write a table as Sportscode XML. `query` has its filters, `limit`, `lead` and `lag`."""
        return self.save(f"{_match_path(match_id)}/{table}", file, format="sportscode", **query)

    def set_video_starts(
        self, match_id: str, starts: Mapping[int, float | str | None]
    ) -> dict[int, float]:
        """Say what the video's clock reads when each of these periods begins, and return all."""
        body = {"video_starts": dict(starts)}
        match = self.request("PATCH", _match_path(match_id), json=body).json()
        return {int(period): start for period, start in match["video_starts"].items()}
