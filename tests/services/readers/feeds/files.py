"""Small feeds in each provider's layout, with made-up numbers. Home's player 5 has most events."""

import json
from datetime import datetime, timedelta

KICK_OFF = datetime(2024, 1, 1, 14)
MINUTES = {1: 0, 2: 45, 3: 90, 4: 105, 5: 120}


def _moment(period, seconds):
    return (KICK_OFF + timedelta(hours=period - 1, seconds=seconds)).isoformat(
        timespec="milliseconds"
    )


def _tag(name, inner="", **attributes):
    said = "".join(f' {key.replace("__", "-")}="{value}"' for key, value in attributes.items())
    return f"<{name}{said}>{inner}</{name}>"


def opta_event(kind, period, seconds, x=30, qualifiers=(), **more):
    minute, second = divmod(60 * MINUTES.get(period, 0) + seconds, 60)
    own = {
        "id": f"{period}{seconds}{kind}",
        "event_id": 1,
        "type_id": kind,
        "period_id": period,
        "x": x,
        "y": 40,
    }
    own |= {"min": minute, "sec": second, "team_id": 1, "player_id": 15, "outcome": 1}
    own |= {"timestamp": _moment(period, seconds), "last_modified": _moment(9, 0)}
    inner = "".join(_tag("Q", qualifier_id=q, value=v) for q, v in dict(qualifiers).items())
    return _tag("Event", inner, **own | more)


def opta(events):
    """The F7 has no period's start."""
    data = teams = ""
    for team, side in ((1, "Home"), (2, "Away")):
        player = {
            "PlayerRef": f"p{team}5",
            "ShirtNumber": 5,
            "Formation_Place": 5,
            "Status": "Start",
        }
        lineup = _tag("PlayerLineUp", _tag("MatchPlayer", **player))
        data += _tag("TeamData", lineup, Side=side, TeamRef=f"t{team}", Score="", Formation="?")
        name = _tag("PersonName", _tag("First", "A") + _tag("Last", side))
        teams += _tag(
            "Team", _tag("Name", side) + _tag("Player", name, uID=f"p{team}5"), uID=f"t{team}"
        )
    f7 = _tag(
        "SoccerFeed", _tag("SoccerDocument", _tag("MatchData", _tag("MatchInfo") + data) + teams)
    )
    return [_tag("Games", _tag("Game", "".join(events))), f7]


def sportec_event(period, seconds, x=30, inner=None, kick_off=None):
    inner = inner or _tag("Play", "<Pass/>", Player="H5", Team="H", Evaluation="successful")
    inner = _tag("KickOff", inner, **kick_off) if kick_off else inner
    place = {"X__Position": x, "Y__Position": 32}
    return _tag(
        "Event", inner, EventId=f"{period}{seconds}", EventTime=_moment(period, seconds), **place
    )


def sportec(events):
    """The pitch is 100 × 64, and the match information has nothing that is not needed."""
    teams = "".join(
        _tag(
            "Team",
            _tag("Players", _tag("Player", PersonId=f"{own}5", ShirtNumber=5)),
            TeamId=own,
            Role=role,
        )
        for own, role in (("H", "home"), ("A", "guest"))
    )
    match = _tag("General") + _tag("Environment", PitchX="100,00", PitchY=64) + _tag("Teams", teams)
    return [
        _tag("PutDataRequest", part) for part in ("".join(events), _tag("MatchInformation", match))
    ]


def wyscout_event(period, seconds, kind=(8, 85), tags=(1801,), x=30, player=15):
    own = {
        "id": f"{period}{seconds}",
        "eventName": "",
        "eventId": kind[0],
        "subEventId": kind[1],
        "teamId": 1,
    }
    own |= {"matchPeriod": period, "eventSec": seconds, "playerId": player}
    return own | {"tags": [{"id": tag} for tag in tags], "positions": [{"x": x, "y": 40}]}


def wyscout(events):
    """The teams are flat."""
    teams = {team: {"wyId": team, "name": f"Club {team}"} for team in (1, 2)}
    players = {team: [{"player": {"wyId": 10 * team + 5, "lastName": "B"}}] for team in teams}
    return json.dumps({"events": events, "teams": teams, "players": players})


def rugby_row(action, period, second, player=15, x=30, y=17, **more):
    own = {
        "PLID": player,
        "team_id": player // 10,
        "period": period,
        "action": action,
        "ps_timestamp": second,
    }
    return _tag(
        "ActionRow", **own | {"x_coord": x, "y_coord": y, "x_coord_end": 0, "y_coord_end": 0} | more
    )


def opta_rugby(rows):
    players = "".join(_tag("Player", PLID=n, Club=n // 10, ShirtNo=n % 10) for n in (15, 16, 25))
    fixture = _tag(
        "Data", FxDate="02/10/2021", FxHTID=1, FxATID=2, hometeam="Reds", awayteam="Blues"
    )
    parts = _tag("MatchData", "".join(rows)) + _tag("TeamData", players) + _tag("FixData", fixture)
    return _tag("OPTAFEED", _tag("FXID", parts))
