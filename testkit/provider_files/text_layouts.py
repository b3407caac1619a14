"""Tracab, and the providers whose frames are delimited text or XML."""

from functools import cache

import numpy as np

from testkit.provider_files.clip import TEAMS, listed, members, player_id, utc


def tracab_meta(clip):
    periods = "".join(
        f'<period iId="{p}" iStartFrame="{p * 10**6}" iEndFrame="{p * 10**6 + clip.frames - 1}"/>'
        for p in (1, 2)
    )
    return (
        f'<TracabMetaData><match iId="1" dtDate="2024-05-04 15:00:00" iFrameRateFps="{clip.rate}" '
        f'fPitchXSizeMeters="{clip.pitch[0]}" fPitchYSizeMeters="{clip.pitch[1]}">{periods}'
        "</match></TracabMetaData>"
    )


def _tracab_scene(clip, scene):
    people = [(1 - t, s, round(x * 100), round(y * 100)) for t, s, x, y in clip.people(scene)]
    people += [(3, 0, 150, -900), *[(4, -1, 5550, 4400)] * 6]
    ball = clip.ball_at(scene)
    return people, ball and [round(v * 100) for v in ball], "HA"[clip.possession[scene]]


def tracab(clip):
    @cache
    def body(scene):
        people, ball, owner = _tracab_scene(clip, scene)
        text = "".join(f"{t},{n},{s},{x},{y},1.25;" for n, (t, s, x, y) in enumerate(people, 1))
        return text + ":" + (f"{ball[0]},{ball[1]},11,4.20,{owner},Alive;" if ball else "")

    lines = (f"{p * 10**6 + n}:{body(scene)}:\n" for p, n, _, scene in clip.moments())
    return [lines], [tracab_meta(clip)]


def tracab_json(clip):
    @cache
    def body(scene):
        people, ball, owner = _tracab_scene(clip, scene)
        state = {"Z": 11, "Speed": 4.2, "BallOwningTeam": owner, "BallStatus": "Alive"}
        return members(
            PlayerPositions=[
                {"Team": t, "JerseyNumber": s, "X": x, "Y": y, "Speed": 1.25}
                for t, s, x, y in people
            ],
            BallPosition=[{"X": ball[0], "Y": ball[1]} | state] if ball else [],
        )

    def pieces():
        yield '{"FrameData":'
        yield from listed(
            f'{{"FrameCount":{p * 10**6 + n},{body(scene)}}}' for p, n, _, scene in clip.moments()
        )
        yield "}"

    return [pieces()], [tracab_meta(clip)]


def statsperform(clip):
    @cache
    def body(scene):
        def corner(x, y):
            return f"{x + 52.5:.2f},{34 - y:.2f}"

        people = "".join(
            f"{t + 3 * (s == 1)},{player_id(t, s):025},{s},{corner(x, y)};"
            for t, s, x, y in clip.people(scene)
        )
        ball = clip.ball_at(scene)
        return f"{people}2,referee,0,54,43;" + (f":{corner(*ball)},0;" if ball else "")

    lines = (
        f"{1.7e12 + p * 3.6e6 + time * 1000:.0f};{time * 1000:.0f},{p},0:{body(scene)}\n"
        for p, _, time, scene in clip.moments()
    )
    return [lines], []


def sportec(clip):
    def frame_set(period, team, person, points, extra=lambda scene: ""):
        section, first = {1: ("firstHalf", 10_000), 2: ("secondHalf", 100_000)}[period]
        cells = [
            x == x and f'X="{x:.2f}" Y="{y:.2f}" D="4.22" S="2.21" A="1.01" M="1"{extra(scene)}'
            for scene, (x, y) in enumerate(points.tolist())
        ]
        stamp = utc(period)
        frames = "".join(
            f'<Frame N="{first + n}" T="{stamp}" {cells[scene]}/>\n'
            for n, scene in numbered[period]
            if cells[scene]
        )
        head = f'<FrameSet GameSection="{section}" TeamId="{team}" PersonId="{person}">'
        return f"{head}{frames}</FrameSet>"

    def state(scene):
        return f' BallPossession="{clip.possession[scene] + 1}" BallStatus="1"'

    def pieces():
        yield "<PutDataRequest><Positions>"
        for period in (1, 2):
            yield frame_set(period, "BALL", "ball", clip.ball, state)
            yield frame_set(period, "referee", "referee", np.ones_like(clip.ball))
            for t in (0, 1):
                for s, own in clip.squad(t):
                    points = clip.positions[:, t * clip.size + s - 1]
                    yield frame_set(period, f"DFL-CLU-{t}", own, points)
        yield "</Positions></PutDataRequest>"

    numbered = {p: [(n, scene) for _, n, _, scene in clip.moments(p)] for p in (1, 2)}
    teams = "".join(
        f'<Team TeamId="DFL-CLU-{t}" TeamName="{TEAMS[t]}" Role="{role}"><Players>'
        + "".join(
            f'<Player PersonId="{own}" ShirtNumber="{s}" FirstName="A" LastName="B{own}" '
            f'Shortname="B" Starting="true" PlayingPosition="{"TW" if s == 1 else "STZ"}"/>'
            for s, own in clip.squad(t)
        )
        + "</Players></Team>"
        for t, role in enumerate(("home", "guest"))
    )
    meta = (
        f'<PutDataRequest><MatchInformation><General KickoffTime="{utc(1)}"/>'
        f'<Environment PitchX="{clip.pitch[0]}" PitchY="{clip.pitch[1]}"/>'
        f"<Teams>{teams}</Teams></MatchInformation></PutDataRequest>"
    )
    return [pieces()], [meta]


def _normalized(point):
    return (
        f"{point[0] / 105 + 0.5:.5f},{0.5 - point[1] / 68:.5f}"
        if point[0] == point[0]
        else "NaN,NaN"
    )


def metrica_epts(clip):
    @cache
    def body(scene):
        people = ";".join(map(_normalized, clip.positions[scene].tolist()))
        return f"{people}:{_normalized(clip.ball[scene].tolist())}"

    def each(template, items):
        return "".join(template.format(*item) for item in items)

    people = [(own, TEAMS[t], s) for t in (0, 1) for s, own in clip.squad(t)]
    halves = [
        (f"{name}_half_{edge}", p * 10**6 + frame)
        for p, name in ((1, "first"), (2, "second"))
        for edge, frame in (("start", 0), ("end", clip.frames - 1))
    ]
    parameter = "<ProviderParameter><Name>{}</Name><Value>{}</Value></ProviderParameter>"
    player = '<Player id="{}" teamId="{}"><Name>A</Name><ShirtNumber>{}</ShirtNumber></Player>'
    channels = each('<PlayerChannel id="{0}x" playerId="{0}" channelId="x"/>', people)
    channels += each('<PlayerChannel id="{0}y" playerId="{0}" channelId="y"/>', people)
    pair = (
        '<SplitRegister separator=","><PlayerChannelRef playerChannelId="{0}x"/>'
        '<PlayerChannelRef playerChannelId="{0}y"/></SplitRegister>'
    )
    meta = f"""<main><Metadata><GlobalConfig><ProviderName>Metrica Sports</ProviderName>
        <FrameRate>{clip.rate}</FrameRate>
        <ProviderGlobalParameters>{each(parameter, halves)}</ProviderGlobalParameters>
        </GlobalConfig>
        <Sessions><Session><FieldSize><Width>105</Width><Height>68</Height></FieldSize></Session>
        </Sessions><Teams>{each('<Team id="{0}"><Name>{0}</Name></Team>', zip(TEAMS))}</Teams>
        <Players>{each(player, people)}</Players>
        <Devices><Device><Sensors><Sensor id="position"><Channels>
        {each('<Channel id="{}"><Unit>normalized</Unit></Channel>', "xy")}
        </Channels></Sensor></Sensors></Device></Devices>
        <PlayerChannels>{channels}</PlayerChannels></Metadata><DataFormatSpecifications>
        <DataFormatSpecification startFrame="0" endFrame="{10**7}" separator=":">
        <StringRegister name="frameCount"/>
        <SplitRegister separator=";">{each(pair, people)}</SplitRegister>
        <SplitRegister separator=",">{each('<BallChannelRef channelId="{}"/>', "xy")}
        </SplitRegister>
        </DataFormatSpecification></DataFormatSpecifications></main>"""
    return [(f"{p * 10**6 + n}:{body(scene)}\n" for p, n, _, scene in clip.moments())], [meta]


def metrica(clip):
    def lines(team):
        @cache
        def body(scene):
            own = clip.positions[scene, team * clip.size : (team + 1) * clip.size]
            return ",".join(map(_normalized, [*own.tolist(), clip.ball[scene].tolist()]))

        yield ",,," + f"{TEAMS[team].title()},," * clip.size + ",\n"
        yield f"Period,Frame,Time [s],{''.join(f'Player{s},,' for s, _ in clip.squad(team))}Ball,\n"
        yield from (f"{p},{n},{time},{body(scene)}\n" for p, n, time, scene in clip.moments())

    return [lines(0), lines(1)], []


def common_long(clip):
    @cache
    def body(scene):
        rows = [f"@,{TEAMS[t]},{s},{x},{y}\n" for t, s, x, y in clip.people(scene)]
        ball = clip.ball_at(scene) or ("", "")
        return "".join(rows) + "@,Referee,1,1.5,-9\n@,Ball,,{},{}\n".format(*ball)

    def lines():
        yield "Period,Time [s],Team,Player,x,y\n"
        yield from (body(scene).replace("@", f"{p},{time}") for p, _, time, scene in clip.moments())

    return [lines()], []
