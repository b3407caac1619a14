"""What the reports on runs and possessions share: their matches, and the runs in them."""

from collections.abc import Iterator
from typing import Literal

from pydantic import BaseModel, Field

from models.domain.types import Schema
from services.analyses.timing.timing_setup import TimingChoice, TimingSetup, check_continuous
from services.analyses.timing.valued_runs import ValuedRun, value_runs
from services.jobs.job_type import JobContext
from services.matches import matches
from services.matches.match_sets import MatchIds, of_one_sport
from services.matches.matches import StoredMatch
from services.storage.backend import Backend


class OverMatches(Schema):
    kind: Literal["report"]
    match_ids: MatchIds

    def find(self, backend: Backend, tenant: str) -> list[StoredMatch]:
        found = of_one_sport(backend, tenant, self.match_ids)
        for match in found:
            check_continuous(match, "match_ids")
        return found


class RunsRequest(OverMatches, TimingChoice):
    def setups(self, backend: Backend, tenant: str) -> tuple[dict[str, TimingSetup], list[str]]:
        """By match, and the jobs that read those matches."""
        found = self.find(backend, tenant)
        setups = {match.id: self.setup(backend, tenant, match) for match in found}
        return setups, [match.ingest_job for match in found]


class RunsSpec(BaseModel):
    matches: dict[str, TimingSetup] = Field(description="by id, how each match's runs are valued")

    def valued(self, context: JobContext) -> Iterator[tuple[StoredMatch, list[ValuedRun]]]:
        for at, (match_id, setup) in enumerate(self.matches.items()):
            match, share = (
                matches.for_job(context, match_id),
                1 / len(self.matches),
            )
            each = context.mapper(at * share, share)
            frames = matches.frames(context.backend, match)
            yield match, value_runs(frames, match.players, setup, each=each)
