"""The matches that one report or calibration covers."""

from dataclasses import replace
from typing import Annotated

from pydantic import Field

from models.sports import SPORTS, Sport
from models.types import InputError, Label
from services import matches
from services.backend import Backend
from services.matches import StoredMatch

MAX_MATCHES = 500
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


def field_of(match: StoredMatch) -> Sport:
    return replace(SPORTS[match.sport], pitch=match.pitch)
