"""The players' table over a selection of matches."""

from dataclasses import dataclass

import polars as pl
from sqlalchemy import select

from models.analysis.players import players_table
from models.domain.names import name_words
from services.analyses.analysis import tables
from services.batches.selection import Selection
from services.core.errors import ConflictError, NotFoundError
from services.jobs import records
from services.jobs.records import Finished
from services.storage.backend import Backend
from services.storage.tables import matches


def selected(backend: Backend, tenant: str, selection: Selection) -> list[str]:
    """Give the selected matches' ids. One that is asked for by its id must exist."""
    with backend.read() as db:
        if selection.ids:
            named = select(matches.c.id).where(matches.c.id.in_(selection.ids))
            own = set(db.scalars(named.filter_by(tenant=tenant)))
            if unknown := sorted(set(selection.ids) - own):
                raise NotFoundError.of("match", unknown[0])
        return selection.match_ids(db, tenant)


@dataclass(frozen=True)
class AnalysedMatches:
    jobs: dict[str, Finished]  # This has each match's current analysis job.
    not_analysed: list[str]

    @classmethod
    def of(cls, backend: Backend, tenant: str, selection: Selection) -> "AnalysedMatches":
        return cls.among(backend, selected(backend, tenant, selection), bool(selection.ids))

    @classmethod
    def among(cls, backend: Backend, ids: list[str], named: bool) -> "AnalysedMatches":
        """Matches that were `named` by their ids must all have been analysed."""
        current = records.current_of(backend, ids, "analysis")
        waiting = [one for one in ids if one not in current]
        if waiting and (named or not current):
            raise ConflictError(
                f"match {waiting[0]} has no finished analysis job; POST one to /v1/jobs, or a "
                "batch of them to /v1/batches"
            )
        return cls({one: current[one] for one in ids if one in current}, waiting)

    def players(self, backend: Backend, squad: str | None = None) -> pl.DataFrame:
        """Ranks are among all the selection's players, whichever squad is shown."""
        job_ids = [job.id for job in self.jobs.values()]
        table = players_table(tables.player_sums(backend, job_ids), False)
        if squad is None:
            return table
        same = [own for own in table["squad"].unique() if name_words(own) == name_words(squad)]
        return table.filter(pl.col("squad").is_in(same))
