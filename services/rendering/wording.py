"""Players, teams, times and runs as a coach would name them, for reports and playlists."""

from collections.abc import Iterable
from functools import cached_property

from models.domain.match import MatchInfo
from models.domain.names import label
from models.domain.types import TEAMS, Team
from models.preparation.identities import player_identities, team_identities
from models.sports import SPORTS
from services.rendering.legend import printable

LONGEST_NAME = 60


def clock(seconds: float) -> str:
    minutes, rest = divmod(int(abs(seconds)), 60)
    return f"{'−' * (seconds <= -1)}{minutes}:{rest:02}"


def video_clock(seconds: float) -> str:
    hours, rest = divmod(int(seconds), 3600)
    return f"{hours}:{clock(rest):0>5}"


def percent(share: float) -> str:
    """An estimated chance is never shown as impossible or as certain."""
    return "under 1%" if share < 0.005 else f"{min(share, 0.99):.0%}"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(parts: Iterable[str]) -> str:
    *first, last = parts
    return f"{', '.join(first)} and {last}" if first else last


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


class MatchWording:
    def __init__(self, match: MatchInfo) -> None:
        self._match = match
        self.sport = SPORTS[match.sport].on(match.pitch)
        self.terms = self.sport.terms
        # This is what a threat is the chance of.
        self.aim = self.terms.goal if self.sport.goal.is_line else "shot"

    @cached_property
    def teams(self) -> dict[Team, str]:
        known = team_identities(self._match)
        return {
            team: printable(known[team].name, LONGEST_NAME) if known[team].named else team.title()
            for team in TEAMS
        }

    @cached_property
    def _players(self) -> dict[str, str]:
        known = player_identities(self._match)
        names = {}
        for player in self._match.players:
            own = known.get(player.id)
            if own and (own.named or own.team.named):
                names[player.id] = own.name
            elif own or (label(player).isdigit() and not self._match.snapshots):
                names[player.id] = f"{self.teams[player.team]} {label(player)}"
        return {own: printable(name, LONGEST_NAME) for own, name in names.items()}

    def known(self, player: str | None) -> str | None:
        """Give a player's name, or None for one whom the data does not identify."""
        return self._players.get(player or "")

    def player(self, player: str | None, otherwise: str = "an unidentified player") -> str:
        return self.known(player) or otherwise

    def period(self, period: int) -> str:
        names = self.terms.periods
        has_them = len(self._match.periods) <= len(names) + 1  # A shoot-out is one more.
        return names[period - 1] if has_them and period <= len(names) else f"period {period}"

    def run_type(self, kind: str | None) -> str:
        scoring = {"to_goal": self.terms.to_goal}
        usual = {"ahead": f"ahead of the {self.terms.ball}", "support": "in support"}
        return (scoring | usual).get(kind or "", (kind or "run").replace("_", " "))
