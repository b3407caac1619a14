"""Finds who wore each sensor, and for which team."""

import re
from dataclasses import dataclass

from models.domain.match import Club, Player
from models.domain.options import Options
from models.domain.quality import quoted_list
from models.domain.types import TEAMS, InputError, Team
from services.readers.gps.gps_files import Fixes, composed, stem
from services.readers.parsing.source import Source
from services.readers.parsing.table import key
from services.readers.tables.tracking import check_people

_OPPONENTS = ("opposition", "opponent", "opp")
_OFFICIALS = ("referee", "referees", "officials", "staff")
_SHIRT = re.compile(r"(?i)(?:player|no|home|away)?[\W_]*(\d{1,3})(?:[\W_].*)?|.*[(#](\d{1,3})\)?")


class TeamMarks:
    """Knows the words that stand for each team: those of `options.teams`, and the usual ones."""

    def __init__(self, options: Options, clubs: dict[Team, Club], opponents: Team = "away") -> None:
        given = [
            (mark, team)
            for team, marks in options.teams.items()
            for mark in ([marks] if isinstance(marks, str) else marks)
        ]
        given += [(name, team) for team, name in options.team_names.items()]
        given += [(club.name, team) for team, club in clubs.items() if club.name]
        unnamed = set(TEAMS) - {team for _, team in given}
        # With one team named, any other team's name is its opponent's.
        self.other = unnamed.pop() if len(unnamed) == 1 else None
        usual = [*zip(TEAMS, TEAMS, strict=True), *((mark, opponents) for mark in _OPPONENTS)]
        self._patterns = [
            (re.compile(r"(?i)(?<![^\W_])" + r"[\W_]*".join(words) + r"(?![^\W_])"), team)
            for mark, team in sorted(given, key=lambda pair: -len(pair[0])) + usual
            if (words := re.findall(r"[^\W_]+", composed(mark)))
        ]

    def split(self, text: str) -> tuple[Team | None, str]:
        """Returns the team that the text marks, and the text without that mark."""
        text = composed(text)
        for pattern, team in self._patterns:
            if pattern.search(text):
                return team, pattern.sub("", text, count=1).strip(" -_:")
        return None, text

    def team(self, *texts: str | None) -> Team | None:
        """Uses the first text that marks only one team, as `Reds v Blues` says nothing."""
        for text in filter(None, texts):
            team, rest = self.split(text)
            if team and self.split(rest)[0] in (None, team):
                return team
        return None


@dataclass(frozen=True)
class Wearer:
    player: Player
    fixes: list[Fixes]


def is_ball(fixes: Fixes) -> bool:
    return key(fixes.group or fixes.name) in ("ball", "balls")


def _group_teams(sensors: list[Fixes], marks: TeamMarks, source: Source) -> dict[str, Team]:
    """Groups that no mark settles take the free sides in alphabetical order."""
    groups = sorted({fixes.group for fixes in sensors if fixes.group})
    teams = {group: team for group in groups if (team := marks.team(group))}
    free = [team for team in TEAMS if team not in teams.values()]
    rest = [group for group in groups if group not in teams]
    if len(rest) > len(free):
        raise InputError(
            f"options.teams: say which of the groups {quoted_list(groups)} are home and away"
        )
    teams |= dict(zip(rest, free, strict=False))
    sides = ", ".join(f"{group[:60]!r} as {teams[group]}" for group in rest)
    source.quality.note("teams", "inferred", len(rest), f"{sides}; options.teams sets them")
    return teams


def wearers(sensors: list[Fixes], source: Source) -> tuple[list[Wearer], dict[Team, Club]]:
    """Files of one name and team, such as one for each half, are one player."""
    people = [fixes for fixes in sensors if key(fixes.group or "") not in _OFFICIALS]
    source.quality.note("referees", "dropped", len(sensors) - len(people), "officials' sensors")
    if not people:
        raise InputError("tracking: no sensor is a player's")
    marks = TeamMarks(source.options, {})
    renamed = source.options.player_names
    groups = _group_teams(people, marks, source)
    aliases = {key(own): composed(coded) for own, coded in renamed.items()}
    # With only the home team's marks given, everyone else is away.
    others: Team = "away" if set(source.options.teams) == {"home"} else "home"
    found: dict[tuple[Team, str, str], list[Fixes]] = {}
    names: dict[tuple[Team, str, str], str] = {}
    used = set()
    unmarked = 0
    for fixes in people:
        own = [key(name) for name in (fixes.file.name, stem(fixes.file), fixes.name)]
        used.update(own)
        name = next((aliases[known] for known in own if known in aliases), fixes.name)
        team = groups.get(fixes.group or "") or marks.team(fixes.file.name, name, fixes.name)
        unmarked += team is None
        who = team or others, key(name) or name, fixes.provider_id or fixes.shirt or ""
        found.setdefault(who, []).append(fixes)
        names.setdefault(who, name)
    if unused := [name for name in renamed if key(name) not in used]:
        raise InputError(f"options.player_names: no file or athlete is named {quoted_list(unused)}")
    if unmarked == len(people):  # The marks are there only for the events' codes.
        found = {("home", *who[1:]): fixes for who, fixes in found.items()}
        names = {("home", *who[1:]): name for who, name in names.items()}
        others = "home"
    detail = f"files with no team's mark, taken as {others}; options.teams sets them"
    source.quality.note("gps_teams", "inferred", unmarked, detail)
    check_people(len(found), people[-1].file, source)

    squad: dict[str, Wearer] = {}
    for who, fixes_list in sorted(found.items()):
        player = _player(who[0], names[who], fixes_list[0], set(squad))
        squad[key(player.id)] = Wearer(player, fixes_list)
    ordered = sorted(
        squad.values(), key=lambda w: (w.player.team != "home", not w.player.shirt, w.player.shirt)
    )
    return ordered, {team: Club(name=group) for group, team in groups.items()}


def _player(team: Team, name: str, fixes: Fixes, taken: set[str]) -> Player:
    number = _SHIRT.fullmatch(fixes.shirt or name)
    shirt = int(number[1] or number[2]) or None if number else None
    label = str(shirt) if shirt else re.sub(r"[\W_]+", "_", name).strip("_")[:60] or "player"
    base = player_id = f"{team.title()}_{label}"
    copy = 1
    while key(player_id) in taken:
        copy += 1
        player_id = f"{base}_{copy}"
    return Player(id=player_id, team=team, shirt=shirt, name=name, provider_id=fixes.provider_id)
