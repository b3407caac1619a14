"""A simulated match's passes in StatsBomb's layout: late, on 120 × 80, each team attacking +x."""

import json

from models.domain.types import TEAMS

_IDS = {"home": 71, "away": 72}


def _person(player_id):
    team, shirt = player_id.lower().split("_")
    return {"id": _IDS[team] * 1000 + int(shirt), "name": f"{team} player {shirt}"}, int(shirt)


def _stamp(seconds):
    return f"00:{int(seconds // 60):02}:{seconds % 60:06.3f}"


def statsbomb_files(recording, late=1.0):
    """The events and the lineups, as bytes."""
    events, lineups = [], []

    def add(team, kind, period, seconds, **more):
        club = {"id": _IDS[team], "name": f"{team} club"}
        events.append(
            {"id": f"e{len(events)}", "index": len(events) + 1, "period": period}
            | {"timestamp": _stamp(seconds), "type": dict(zip(("id", "name"), kind, strict=True))}
            | {"team": club, "possession_team": club, "possession": 1, "duration": 0.0}
            | {"play_pattern": {"id": 1, "name": "Regular Play"}, **more}
        )

    for team in TEAMS:
        squad = [_person(player.id) for player in recording.players if player.team == team]
        eleven = [
            {"player": person, "jersey_number": shirt, "position": {"id": shirt, "name": ""}}
            for person, shirt in squad
        ]
        add(team, (35, "Starting XI"), 1, 0, tactics={"formation": 442, "lineup": eleven})
        listed = [
            {"player_id": person["id"], "player_name": person["name"], "jersey_number": shirt}
            for person, shirt in squad
        ]
        lineups.append({"team_id": _IDS[team], "team_name": f"{team} club", "lineup": listed})
    for period in sorted(set(recording.period.tolist())):
        for team in TEAMS:
            add(team, (18, "Half Start"), period, 0)
        for row in recording.events.filter(type="pass", period=period).iter_rows(named=True):
            sign = 1 if (row["team"] == "home") == (period == 1) else -1
            place = [60 + sign * row["start_x"] * 120 / 105, 40 - sign * row["start_y"] * 80 / 68]
            detail = {"end_location": place, "outcome": {"id": 9, "name": "Incomplete"}}
            if row["to"]:
                detail = {"end_location": place, "recipient": _person(row["to"])[0]}
            more = {"player": _person(row["from"])[0], "location": place, "pass": detail}
            add(row["team"], (30, "Pass"), period, row["start_time"] + late, **more)
        for team in TEAMS:
            add(team, (34, "Half End"), period, recording.time[-1] + late)
    return json.dumps(events).encode(), json.dumps(lineups).encode()
