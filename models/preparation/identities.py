"""Who a player and a team are, across matches and sides. Pool by `id`, and show `name`."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Literal

from models.domain.match import Club, MatchInfo, Player
from models.domain.names import label, name_words, shirt
from models.domain.types import TEAMS, Team

# Files that name nobody write these, as in `Team A`, `Home` and `Player 7`.
_NO_TEAM = re.compile(r"((home|away)(-?team)?|team-?([ab12]|home|away)|unknown|opponents?)?")
_NO_PLAYER = {"home", "away", "player", "p", "no", "track", "unknown", "anonymous"}

# An id stands for the same player in all matches, in one match, or in one period of one match.
IdentityScope = Literal["all", "match", "period"]


@dataclass(frozen=True)
class TeamIdentity:
    id: str
    name: str  # A team with no name is called after its match and side.
    named: bool


@dataclass(frozen=True)
class PlayerIdentity:
    id: str
    name: str  # This is `Florian Kainz`, or else `Köln 11`, or else the track's own `Home_11`.
    team: TeamIdentity
    scope: IdentityScope
    named: bool  # The files give a name, and not only a number.


def _slug(name: str | None) -> str:
    return "-".join(name_words(name))


def team_identities(match: MatchInfo, match_id: str = "") -> dict[Team, TeamIdentity]:
    """A team is known by its name, in any case and with or without accents."""
    found = {}
    for side in TEAMS:
        name = match.teams.get(side, Club()).name or ""
        if _NO_TEAM.fullmatch(_slug(name)):
            found[side] = TeamIdentity(f"{match_id}:{side}", f"{match_id} {side}".strip(), False)
        else:
            found[side] = TeamIdentity(_slug(name), name, True)
    return found


def _own_name(player: Player) -> str | None:
    """Give the name from the line-ups or from a column such as `Home_Kainz_x`, if there is one."""
    for text in (player.name or "", label(player).replace("_", " ")):
        if set(re.findall(r"[^\W\d]+", " ".join(name_words(text)))) - _NO_PLAYER:
            return re.sub(r"(?i)^(home|away)_", "", text)
    return None


def _number(player: Player) -> str:
    return label(player) if (number := shirt(player)) is None else str(number)


def _lasting_id(player: Player, team: TeamIdentity) -> str | None:
    name = _own_name(player)
    if team.named:
        return f"{team.id}:{_slug(name or _number(player))}"
    # With no team to go by, a surname or a code could be anybody's.
    words = name_words(name)
    return _slug(name) if len(words) > 1 and all(map(str.isalpha, words)) else None


def _lasting_ids(players: list[Player], teams: dict[Team, TeamIdentity]) -> dict[Player, str]:
    """Namesakes are told apart by their shirts. Any who still share an id get none."""
    ids = {p: own for p in players if not p.anonymous and (own := _lasting_id(p, teams[p.team]))}
    uses = Counter(ids.values())
    ids = {p: own if uses[own] == 1 else f"{own}:{_slug(_number(p))}" for p, own in ids.items()}
    uses = Counter(ids.values())
    return {player: own for player, own in ids.items() if uses[own] == 1}


def player_identities(
    match: MatchInfo, match_id: str = "", period: int | None = None
) -> dict[str, PlayerIdentity]:
    """Give each player's identity, by their id in the match.

    An anonymous track may be someone else in the next period, as in each of UFATrack's
    possessions. So it has an identity only in a given `period`, and is left out without one.
    """
    teams = team_identities(match, match_id)
    lasting = _lasting_ids(match.players, teams)
    found = {}
    for player in match.players:
        team = teams[player.team]
        if player.anonymous:
            if period is not None:
                own = f"{match_id}:{period}:{player.id}"
                found[player.id] = PlayerIdentity(own, player.id, team, "period", False)
            continue
        name = _own_name(player)
        found[player.id] = PlayerIdentity(
            id=lasting.get(player, f"{match_id}:{player.id}"),
            name=name or (f"{team.name} {_number(player)}" if team.named else player.id),
            team=team,
            scope="all" if player in lasting else "match",
            named=name is not None,
        )
    return found
