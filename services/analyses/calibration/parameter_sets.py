"""Named parameter sets. A name means the `calibrate` job that was last asked for with it."""

from pydantic import BaseModel, Field
from sqlalchemy import or_, select

from models.calibration.calibrate import with_paces
from models.calibration.evaluation import Fits
from models.domain.match import Club, Player
from models.domain.names import label
from models.domain.params import Params
from models.domain.types import InputError
from models.preparation.identities import PlayerIdentity, player_identities
from models.space.map_models import MAP_MODELS, ModelName
from models.space.model import Control
from models.sports import SPORTS, SportName
from services.analyses.calibration.params_choice import ParamsChoice
from services.core.errors import NotFoundError
from services.jobs.records import LAST_ASKED_FIRST
from services.matches.matches import StoredMatch
from services.storage.backend import Backend
from services.storage.tables import jobs


class TopSpeed(BaseModel):
    squad: str = Field(description="the team's name or, where it has none, the match and side")
    player: str = Field(description="the id, less any Home_ or Away_")
    player_id: str | None = Field(default=None, description="the same in every match and side")
    name: str | None = Field(default=None, description="the player's, if the files give it")
    pace: float = Field(description="the player's max_speed, as a multiple of the usual one")
    measured: float = Field(description="m/s, from the player's tracking")

    @classmethod
    def of(cls, player: Player, who: PlayerIdentity, measured: float, pace: float) -> "TopSpeed":
        return cls(
            squad=who.team.name,
            player=label(player),
            player_id=who.id,
            name=who.name if who.named else None,
            pace=pace,
            measured=measured,
        )


class ParameterSet(BaseModel):
    sport: SportName
    params: Fits = Field(description="for the maps that are built on each of these models")
    top_speeds: list[TopSpeed]

    def for_match(self, match: StoredMatch, control: Control) -> Params:
        """A player is found by identity or, where a name is lacking, by team and shirt."""
        by_id = {own.player_id: own for own in self.top_speeds}
        by_shirt = {(own.squad, own.player): own for own in self.top_speeds}
        identities = player_identities(match, match.id)
        pace = {}
        for player in (player for player in match.players if player.id in identities):
            who = identities[player.id]
            squad = match.teams.get(player.team, Club()).name or who.team.name
            same_shirt = by_shirt.get((squad, label(player)))
            if who.id in by_id:
                pace[player.id] = by_id[who.id].pace
            elif same_shirt and not (same_shirt.name and who.named):
                pace[player.id] = same_shirt.pace
        return with_paces(self.params[control], pace)


def find(backend: Backend, tenant: str, name: str, sport: SportName) -> ParameterSet:
    """Finds a parameter set by its name or its job's id."""
    query = (
        select(jobs.c.result)
        .filter_by(tenant=tenant, kind="calibrate", status="succeeded")
        .where(or_(jobs.c.subject == name, jobs.c.id == name))
    )
    with backend.read() as db:
        result = db.scalar(query.order_by(*LAST_ASKED_FIRST).limit(1))
    if result is None:
        raise NotFoundError(f"parameter_set: no calibrate job named {name[:60]!r} has finished")
    found = ParameterSet.model_validate_json(result)
    if found.sport != sport:
        raise InputError(f"parameter_set: {name[:60]!r} is for {found.sport}, not {sport}")
    return found


def base_params(
    backend: Backend, tenant: str, choice: ParamsChoice, match: StoredMatch, model: ModelName
) -> Params:
    """Give the parameters that `choice.params` overrides: its parameter set's, or the sport's."""
    if not choice.parameter_set:
        return SPORTS[match.sport].params
    found = find(backend, tenant, choice.parameter_set, match.sport)
    return found.for_match(match, MAP_MODELS[model].control)
