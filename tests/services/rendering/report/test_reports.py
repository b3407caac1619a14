import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from lxml import html

import offball
from models.domain.match import Club
from models.domain.options import Options
from models.domain.quality import Quality
from models.preparation.prepare import prepare
from models.simulation import simulate
from offball import OffballError
from offball.library.match import Match
from services.core.settings import Settings
from services.rendering.report.match_report import key_moments
from services.rendering.report.overview import where_attacks_came
from services.rendering.report.pitch_drawing import PitchDrawing
from services.rendering.report.reported_match import MatchSide
from testkit.data import missing

MARKUP = '<script>alert(1)</script> #panic("x") {{ 7*7 }} & $x$'


def match_of(sport="soccer", seconds=60, name=None, change=lambda recording: recording, **options):
    recording = change(simulate(sport, seconds, periods=2))
    return Match(prepare(recording, sport, Options(**options), Quality()), name, Settings())


def page_of(match, folder):
    return html.parse(match.report(folder / "report.html")).getroot()


def headings(page):
    return [one.text for one in page.iter("h2")]


def marked_up(recording):
    players = [one.model_copy(update={"name": f"{one.id} {MARKUP}"}) for one in recording.players]
    teams = {"home": Club(name="<b>Köln\x00</b>"), "away": Club(name='" onload="x')}
    return replace(recording, players=players, teams=teams)


@pytest.fixture(scope="module")
def match():
    return match_of(name=MARKUP, change=marked_up)


def test_the_page_has_the_tables_figures_and_needs_nothing_else(match, tmp_path):
    match.video_starts = {1: 3600}
    page = page_of(match, tmp_path)
    wanted = {"In short", "The flow of threat", "Key moments", "Best runs", "Players"}
    assert wanted <= set(headings(page))
    text = page.text_content()
    shown = sorted(map(int, re.findall(r"· threat (\d+)%", text)), reverse=True)
    assert shown[:2] == pytest.approx(100 * match.moments()["threat"][:2].to_numpy(), abs=1)
    assert "Simulated" in text
    assert re.search(r"1st half, (\d:\d\d) \(video 1:0\1\)", text)
    assert not re.search(r"2nd half, \S+ \(video", text)
    for team in match.analysis()["teams"]:
        assert f"{team['passes_completed']} of {team['passes']}" in text
    assert {link[:22] for link in page.xpath("//@href | //@src")} == {"data:image/png;base64,"}
    assert not re.search(
        r"\bnan\b|None", html.tostring(page, encoding="unicode").split("data:")[-1]
    )


def test_users_text_stays_text_in_the_page(match, tmp_path):
    page = page_of(match, tmp_path)
    assert page.findtext(".//h1") == MARKUP and "<b>Köln </b>" in page.text_content()
    assert page.xpath("//script | //@onload") == []


def test_users_text_stays_text_in_the_pdf(match, tmp_path):
    if not shutil.which("pdftotext"):
        missing("needs pdftotext")
    file = match.report(tmp_path / "report.pdf")
    text = subprocess.run(["pdftotext", file, "-"], capture_output=True, text=True).stdout
    assert MARKUP in text and "Key moments" in text and "Players" in text


def test_one_teams_gps_gets_its_runs_and_is_told_what_the_rest_needs(tmp_path):
    def home_alone(recording):
        own = [at for at, player in enumerate(recording.players) if player.team == "home"]
        return replace(
            recording,
            players=[recording.players[at] for at in own],
            positions=recording.positions[:, own],
            ball=recording.ball * np.nan,
            events=recording.events.clear(),
            holder=None,
            possession=None,
            keepers=None,
        )

    match = match_of("rugby", change=home_alone)
    page = page_of(match, tmp_path)
    assert headings(page)[1:] == ["About the data", "Runs by Home", "Fastest runs", "Players"]
    assert "needs the opponents' tracking and the ball" in page.text_content()
    by_type = page.xpath("//section[h2='Runs by Home']//tr/td[2]")
    assert sum(int(cell.text_content()) for cell in by_type) == len(match.runs()) > 0
    assert match.report(tmp_path / "report.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("sport", "word", "never"),
    [("ultimate", "disc", r"\b(ball|shot)"), ("basketball", "basket", "goal")],
)
def test_each_sport_has_its_own_words(sport, word, never, tmp_path):
    sections = page_of(match_of(sport, 30), tmp_path).xpath("//section[h2!='About the data']")
    text = " ".join(part for section in sections for part in section.itertext())
    assert word in text and not re.findall(never, text)
    # Their passes' chances are starting values, by which no player should be judged.
    assert not re.findall("Better pass on|likely to arrive|chance of arriving", text)


def test_the_ball_alone_still_gives_a_report(tmp_path):
    (file := tmp_path / "ball.csv").write_text(
        "Period,Time [s],Ball_x,Ball_y\n" + "".join(f"1,{at / 10},{at},0\n" for at in range(30))
    )
    page = page_of(offball.load(file, sport="soccer"), tmp_path)
    assert headings(page) == ["About the data"] and "players' tracking" in page.text_content()


def test_an_own_goal_counts_for_the_other_team(tmp_path):
    def with_own_goal(recording):
        own_goal = recording.events.head(1).with_columns(type=pl.lit("own goal"))
        return replace(recording, events=pl.concat([own_goal, recording.events]))

    match = match_of(seconds=20, change=with_own_goal)
    by_home = match.events()["Team"][0].lower() == "home"
    home, away = (team["goals"] for team in match.analysis()["teams"])
    cells = page_of(match, tmp_path).xpath("//section[h2='In short']//td[2]/span/text()")
    assert list(map(int, cells)) == [home + (not by_home), away + by_home]


def test_a_shoot_out_is_no_part_of_the_flow_or_the_moments():
    def penalties(recording):
        first, second = recording.events.partition_by("period")
        kicks = second.with_columns(type=pl.lit("shot"), subtype=pl.lit("penalty"))
        return replace(recording, events=pl.concat([first, kicks]))

    match = match_of(seconds=20, change=penalties)
    assert set(match.flow()["period"]) == set(match.moments()["period"]) == {1}


def test_without_events_it_claims_no_score_and_no_outcome(tmp_path):
    match = match_of(change=lambda recording: replace(recording, events=recording.events.clear()))
    page = page_of(match, tmp_path)
    assert {"Goals", "Shots"}.isdisjoint(page.xpath("//th/text()"))
    assert "there may have been a shot" in page.text_content()


def test_attacks_are_placed_by_each_teams_own_left_and_right(match):
    reported = match._reported({})
    moments = pl.concat([reported.tables["moments"].filter(team="home")] * 5)
    sign = pl.Series([reported.direction("home", period) for period in moments["period"]])
    moments = moments.with_columns(y=25.0 * sign, threat=0.9, set_piece=False)
    home = MatchSide(replace(reported, tables={"moments": moments}), "home")
    assert where_attacks_came([home], "They").endswith(f": {len(moments)} from their left.")
    assert where_attacks_came([home.opponents], "They", conceded=True).endswith("from their right.")


def test_key_moments_keep_every_goal_unless_goals_are_common():
    rng = np.random.default_rng(0)
    for goals in range(12):
        moments = pl.DataFrame({"time": rng.permutation(30), "threat": np.linspace(0, 1, 30)})
        outcome = pl.Series(["goal"] * goals + ["lost", None] * 15).head(30)
        chosen = key_moments(moments.with_columns(period=1, outcome=outcome))
        assert sum(row["outcome"] == "goal" for row in chosen) == (goals if goals <= 6 else 0)
        assert max(row["threat"] for row in chosen) == 1 and len(chosen) in (6, 8)
        assert chosen == sorted(chosen, key=lambda row: row["time"])


@pytest.mark.parametrize("direction", [1, -1])
def test_a_drawing_shows_its_focus_with_the_attack_going_right(match, direction):
    info = match._match.info
    for focus in np.random.default_rng(0).uniform(-1, 1, (50, 3, 2)) * (52.5, 34):
        drawn = PitchDrawing(info, direction, 310, focus)
        assert ((drawn.at(focus) >= 0) & (drawn.at(focus) <= (310, 200))).all()
    ahead, left = drawn.at([(direction, 0), (0, direction)]) - drawn.at((0, 0))
    assert ahead[0] > 0 > left[1]


def test_a_team_is_followed_from_side_to_side(tmp_path):
    names = [("Köln", "Reds"), ("Blues", "KOLN"), ("Blues", "Reds")]
    matches = [match_of(seconds=30, team_names={"home": a, "away": b}) for a, b in names]
    page = html.parse(offball.team_report(matches, "köln", tmp_path / "team.html")).getroot()
    assert page.findtext(".//h1") == "Köln" and "2 matches" in page.text_content()
    own = [match.analysis()["teams"][side]["runs"] for side, match in enumerate(matches[:2])]
    rows = page.xpath("//section[h2='In short']//tr[td]")
    assert [(row[0][0].text, int(row[-1][0].text)) for row in rows] == list(
        zip(["1. v Reds", "2. v Blues"], own, strict=True)
    )
    assert {cell.text for cell in page.xpath("//section[h2='Players']//td[2]/span")} == {"2"}
    with pytest.raises(OffballError, match=r"none of the matches has 'Greens'.*Blues"):
        offball.team_report(matches, "Greens", tmp_path / "none.html")
    with pytest.raises(OffballError, match="format"):
        matches[0].report(tmp_path / "report.docx")
