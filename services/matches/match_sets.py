"""The matches that one report or calibration covers."""

from typing import Annotated, Literal

from pydantic import Field

from models.domain.match import BallSource
from models.domain.types import InputError, Label, Team
from models.preparation.identities import team_identities
from services.jobs.job_type import Result
from services.matches import matches
from services.matches.matches import StoredMatch
from services.storage.backend import Backend

MAX_MATCHES = 2000  # An NBA season has about 1,320.
_NO_SCENES = "has no frame with a ball and both teams; upload it with them, or see its quality"

MatchIds = Annotated[list[Label], Field(min_length=1, max_length=MAX_MATCHES)]


def of_one_sport(backend: Backend, tenant: str, match_ids: list[str]) -> list[StoredMatch]:
    """Each once, in the order given."""
    found = [matches.get(backend, tenant, one) for one in dict.fromkeys(match_ids)]
    if len(sports := sorted({match.sport for match in found})) > 1:
        raise InputError(f"match_ids: they are of {' and '.join(sports)}; give one sport")
    return found


def with_scenes(backend: Backend, tenant: str, match_ids: list[str]) -> list[StoredMatch]:
    """Of one sport, each once, and each with frames that have a map."""
    found = of_one_sport(backend, tenant, match_ids)
    for match in found:
        if not match.playable_frames:
            raise InputError(f"match_ids: {match.id} {_NO_SCENES}")
    return found


class ReportResult(Result):
    kind: Literal["report"] = "report"
    simulated: bool = Field(description="any match is")
    ball: BallSource = Field(description="`reconstructed` if any match's is")


def provenance(found: list[StoredMatch]) -> dict[str, bool | str]:
    rebuilt = any(match.ball == "reconstructed" for match in found)
    simulated = any(match.simulated for match in found)
    return {"simulated": simulated, "ball": "reconstructed" if rebuilt else "tracked"}


def squads(found: list[StoredMatch]) -> dict[str, dict[Team, str]]:
    """By match, name each side that has players. A team keeps the first of its spellings."""
    spellings: dict[str, str] = {}
    return {
        match.id: {
            side: spellings.setdefault(team.id, team.name)
            for side, team in team_identities(match, match.id).items()
            if any(player.team == side for player in match.players)
        }
        for match in found
    }
