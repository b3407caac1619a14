"""Providers whose frames are JSON."""

from functools import cache
from itertools import groupby

from testkit.provider_files.clip import TEAMS, compact, listed, members, player_id, utc
from testkit.provider_files.text_layouts import tracab_meta


def secondspectrum(clip):
    @cache
    def body(scene):
        teams = {
            f"{name}Players": [
                {"playerId": str(player_id(t, s)), "number": s, "xyz": [x, y, 0.0], "speed": 1.25}
                for t, s, x, y in clip.people(scene, team)
            ]
            for team, name in enumerate(TEAMS)
        }
        ball = [*clip.ball_at(scene), 0.11] if clip.ball_at(scene) else [0, 0, -10]
        last = TEAMS[clip.possession[scene]]
        return members(**teams, ball={"xyz": ball, "speed": 4.2}, live=True, lastTouch=last)

    lines = (
        f'{{"period":{p},"frameIdx":{p * 10**6 + n},"gameClock":{time},{body(scene)}}}\n'
        for p, n, time, scene in clip.moments()
    )
    return [lines], [tracab_meta(clip)]  # the two share a layout


def skillcorner(clip):
    @cache
    def body(scene):
        x, y = clip.ball_at(scene) or (None, None)
        return members(
            ball_data={"x": x, "y": y, "z": x and 0.1, "is_detected": True},
            possession={"player_id": None, "group": f"{TEAMS[clip.possession[scene]]} team"},
            player_data=[
                {"x": x, "y": y, "player_id": player_id(t, s), "is_detected": True}
                for t, s, x, y in clip.people(scene)
            ],
        )

    def clock(period, time):
        minutes, seconds = divmod(time + 2700 * (period - 1), 60)
        return f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:05.2f}"

    meta = {"pitch_length": clip.pitch[0], "pitch_width": clip.pitch[1], "home_team_score": 0}
    meta |= {f"{name}_team": {"id": t, "name": name} for t, name in enumerate(TEAMS)}
    meta["players"] = [
        {"id": own, "number": s, "team_id": t, "player_role": {"id": s - 1}}
        for t in (0, 1)
        for s, own in clip.squad(t)
    ]
    lines = (
        f'{{"frame":{n},"timestamp":"{clock(p, time)}","period":{p},{body(scene)}}}\n'
        for p, n, time, scene in clip.moments()
    )
    return [lines], [compact(meta)]


def pff(clip):
    @cache
    def body(scene):
        seen = {"confidence": "HIGH", "visibility": "VISIBLE"}
        teams = {
            f"{name}Players{kind}": [
                {"jerseyNum": str(s), **seen, "x": x, "y": y}
                for _, s, x, y in clip.people(scene, team)
            ]
            for team, name in enumerate(TEAMS)
            for kind in ("", "Smoothed")
        }
        ball = clip.ball_at(scene) and dict(zip("xy", clip.ball_at(scene), strict=True))
        event = {"home_ball": not clip.possession[scene]}
        return members(**teams, ballsSmoothed=ball, game_event=event)

    meta = {f"{name}Team": {"id": str(t), "name": name} for t, name in enumerate(TEAMS)}
    meta["stadium"] = {"pitches": [{"length": clip.pitch[0], "width": clip.pitch[1]}]}
    lines = (
        f'{{"frameNum":{n},"period":{p},"periodElapsedTime":{time},{body(scene)}}}\n'
        for p, n, time, scene in clip.moments()
    )
    return [lines], [compact([meta])]


def signality(clip):
    @cache
    def body(scene):
        teams = {
            f"{name}_team": [
                {"jersey_number": s, "role": min(s, 2), "position": [x, y], "speed": 1.25}
                | {"track_id": str(player_id(t, s)), "distance": 0.05}
                for t, s, x, y in clip.people(scene, team)
            ]
            for team, name in enumerate(TEAMS)
        }
        ball = clip.ball_at(scene) and [*clip.ball_at(scene), 0]
        return members(
            **teams,
            referees=[{"jersey_number": -1, "role": 3, "position": [1.5, -9]}],
            ball={"position": ball, "team": f"{TEAMS[clip.possession[scene]]}_team"},
        )

    def frames(period):
        for p, n, time, scene in clip.moments(period):
            yield f'{{"phase":{p},"idx":{n},"match_time":{round(time * 1000)},{body(scene)}}}'

    return [listed(frames(p)) for p in (1, 2)], [compact({"pitch_size": clip.pitch})]


def hawkeye(clip):
    motion = {"speed": {"mph": 2.8, "mps": 1.25}, "distance": {"metres": 0.05, "feet": 0.16}}

    def role(shirt):
        return {"name": "Goalkeeper" if shirt == 1 else "Outfielder"}

    @cache
    def people(scene):
        return compact(
            [
                {"centroid": [motion | {"pos": [x, y], "time": "@"}], "role": role(s)}
                | {"personId": {"fifaId": str(player_id(t, s))}}
                for t, s, x, y in clip.people(scene)
            ]
        )[1:-1]

    @cache
    def ball(scene):
        owner = {"possession": {"teamId": {"fifaId": TEAMS[clip.possession[scene]]}}}
        point = clip.ball_at(scene)
        return point and compact(motion | owner | {"pos": [*point, 0.1], "time": "@"})

    details = {"teams": [{"id": {"fifaId": name}, "home": name == "home"} for name in TEAMS]}
    details["players"] = [
        {"id": {"fifaId": str(own)}, "teamId": {"fifaId": name}, "role": role(s)}
        | {"jerseyNumber": str(s)}
        for t, name in enumerate(TEAMS)
        for s, own in clip.squad(t)
    ]

    def file(period, minute, moments, name, sample):
        head = members(
            details=details,
            time={"startUTC": utc(period, 60 * minute)},
            sequences={"segment": period, "match-minute": 45 * (period - 1) + minute + 1},
            segments=[{"segment": p, "startTimeUTC": utc(p)} for p in (1, 2)],
        )
        samples = (
            sample(scene).replace('"@"', f"{time % 60:.3f}")
            for _, _, time, scene in moments
            if sample(scene)
        )
        yield f'{{{head},"samples":{{"{name}":[{",".join(samples)}]}}}}'

    minutes = groupby(clip.moments(), lambda moment: (moment[0], int(moment[2] // 60)))
    files = [
        file(*minute, moments, name, sample)
        for minute, moments in ((minute, list(own)) for minute, own in minutes)
        for name, sample in (("ball", ball), ("people", people))
    ]
    return files, [
        compact({"Stadium": {"PitchLength": clip.pitch[0], "PitchWidth": clip.pitch[1]}})
    ]


def cdf(clip):
    @cache
    def body(scene):
        teams = {
            name: {
                "id": f"{name}_club",
                "players": [
                    {"id": f"p{player_id(t, s)}", "x": x, "y": y}
                    for t, s, x, y in clip.people(scene, team)
                ],
            }
            for team, name in enumerate(TEAMS)
        }
        x, y = clip.ball_at(scene) or (None, None)
        owner = f"{TEAMS[clip.possession[scene]]}_club"
        return members(
            match={"id": "m"}, teams=teams, ball={"x": x, "y": y, "z": None, "poss_team_id": owner}
        )

    names = {1: "first_half", 2: "second_half"}
    meta = {
        "competition": {"id": "c"},
        "season": {"id": "s"},
        "match": {
            "id": "m",
            "whistles": [],
            "kickoff_time": utc(1),
            "periods": [
                {
                    "period": name,
                    "play_direction": ("left_right", "right_left")[p - 1],
                    "start_time": utc(p),
                    "frame_id_start": p * 10**6,
                }
                for p, name in names.items()
            ],
        },
        "teams": {
            name: {
                "id": f"{name}_club",
                "players": [
                    {
                        "id": f"p{own}",
                        "team_id": f"{name}_club",
                        "jersey_number": s,
                        "is_starter": True,
                    }
                    for s, own in clip.squad(t)
                ],
            }
            for t, name in enumerate(TEAMS)
        },
        "venue": {"id": "v", "pitch_length": clip.pitch[0], "pitch_width": clip.pitch[1]},
        "meta": dict.fromkeys(("video", "event", "landmarks", "ball", "meta", "cdf"))
        | {
            "tracking": {
                "fps": clip.rate,
                "version": "1",
                "name": "test",
                "collection_timing": "live",
            }
        },
    }
    lines = (
        f'{{"frame_id":{p * 10**6 + n},"timestamp":"{utc(p, time)}","period":"{names[p]}",'
        f"{body(scene)}}}\n"
        for p, n, time, scene in clip.moments()
    )
    return [lines], [compact(meta)]
