"""Whose results Play shows, what it draws over them, and what it saves."""

import io
import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from sqlalchemy import update

from services.storage.tables import jobs
from testkit.uploads import upload
from tests.viewer.playing import MOMENT, at_moment, drag, opened, place_of, saved, standing

ACCENT = (0x7A, 0x1F, 0xA2)


def has_colour(image, colour):
    return (np.abs(np.asarray(image.convert("RGB")).astype(int) - colour).max(2) < 8).sum() > 10


def a_pass(client, match):
    rows = client.get(f"/v1/matches/{match['id']}/passes").json()["items"]
    found = next(row for row in rows if row["best_receiver"] and row["player"] and row["time"] > 6)
    return client.get(f"/v1/matches/{match['id']}/passes/{found['id']}").json()


def test_other_jobs_are_offered_and_never_taken(tab, client, match, shared_service):
    def run(**choices):
        job = client.run("maps", match_id=match["id"], model="pbcf", **choices)
        client.wait(job)
        value = client.map(match["id"], model="pbcf", **MOMENT).team_value
        return job["id"], f": {100 * value:.{1 if value >= 0.1 else 2}f}%"

    released, _ = run(frames={"rate": 6})
    with shared_service("sqlite").backend.write() as db:
        db.execute(update(jobs).filter_by(id=released).values(choices=None))
    dribble, _ = run(component="dribble")
    run(frames="events")
    with tab.page.expect_request(re.compile("/playback.*job=")) as asked:
        page = at_moment(tab, match, model="pbcf")
    standard, value = run()
    assert f"job={standard}" in asked.value.url and standard not in (released, dribble)
    expect(page.locator(".summary")).to_contain_text(value)
    offered = page.get_by_label("Job shown")
    kinds = ["standard", "at events only", "dribble part only", "made by version 0.1.0"]
    expect(offered.locator("option")).to_contain_text(kinds)
    offered.select_option(dribble)
    expect(page.locator(".summary")).to_contain_text("(dribble part only)")
    assert place_of(page)["job"] == dribble
    page.goto(client.link(match["id"], **MOMENT, model="pbcf", job=released))
    expect(page.locator(".summary")).to_contain_text("(made by version 0.1.0)")


def test_a_read_key_sees_what_exists_and_is_offered_nothing_else(tab, client, read_key):
    match_id = upload(client)
    client.wait(client.run("ball", match_id=match_id, hide_tracked=True))
    page = opened(tab, match_id, read_key, time=10, model="threat", ball=1, forecast=1)
    expect(page.locator(".summary")).to_contain_text("threat")
    expect(page.get_by_text("Reconstructed ball")).to_be_visible()
    expect(page.get_by_label("Forecast")).to_be_hidden()
    page.get_by_text("Save", exact=True).click()
    expect(page.get_by_role("button", name="Picture (PNG)")).to_be_enabled()
    expect(page.get_by_role("button", name="Clip")).to_have_count(0)


def test_a_pass_shows_its_options_and_the_ball_leaves_its_holder(tab, client, match):
    played = a_pass(client, match)
    page = opened(tab, match["id"], **{"pass": played["id"]})
    rows = page.locator(".options li")
    expect(rows).to_have_count(len(played["options"]))
    expect(rows.filter(has_text="best")).to_contain_text(played["best_receiver"].replace("_", " "))
    expect(rows.filter(has_text="played")).to_contain_text(f"{abs(100 * played['value']):.1f}")
    assert has_colour(Image.open(io.BytesIO(page.locator("canvas.pitch").screenshot())), ACCENT)

    at = {"period": played["period"], "start": played["time"], "end": played["time"]}
    frame = client.tracking(match["id"], **at).row(0, named=True)
    keeper = f"{played['team'].title()}_1"
    target = frame[f"{keeper}_x"], frame[f"{keeper}_y"]
    drag(tab, match, (frame["ball_x"], frame["ball_y"]), target)
    edits = json.loads(place_of(page)["whatif"])
    assert edits == {"players": {}, "ball": pytest.approx(target, abs=0.3), "holder": keeper}
    passer = played["player"].replace("_", " ")
    expect(rows.get_by_text(passer, exact=True)).to_be_visible()
    # The ball now lies right on its holder, and can still be taken.
    drag(tab, match, target, (0, 33))
    edits = json.loads(place_of(page)["whatif"])
    assert edits["players"] == {} and edits["ball"] == pytest.approx((0, 33), abs=0.4)


def test_a_what_if_outlasts_a_model_and_is_in_its_link_and_picture(tab, client, match):
    page = at_moment(tab, match)
    drag(tab, match, standing(client, match, "Home_1"), (30, 20))
    page.get_by_label("Map", exact=True).select_option("threat")
    expect(page.locator(".summary")).to_contain_text("threat")
    assert "Home_1" in place_of(page)["whatif"]
    page.reload()
    expect(page.locator(".hint")).to_contain_text("points, from")
    figure, change = (page.locator(part).inner_text() for part in (".summary", ".hint"))
    words = " ".join(ElementTree.parse(saved(page, "Picture (SVG)")).getroot().itertext())
    for part in (figure, change, "not the real play", "Period 2, 0:12.0", "Soccer match"):
        assert part in words
    page.get_by_text("Save", exact=True).click()
    expect(page.get_by_role("button", name="Clip, next 8 s (MP4)")).to_be_disabled()


def test_every_players_forecast_is_drawn_and_saved(tab, client, match):
    made = client.run("forecast", match_id=match["id"])
    forecast = client.wait(made)["forecasts"][40]
    moment = {"period": forecast["period"], "time": forecast["time"]}
    window = {"period": moment["period"], "start": moment["time"], "end": moment["time"]}
    [full] = client.get(f"/v1/matches/{match['id']}/forecasts", **window).json()["forecasts"]
    page = opened(tab, match["id"], **moment, forecast=1)
    expect(page.get_by_text("80% interval")).to_be_visible()
    lines = ElementTree.parse(saved(page, "Picture (SVG)")).getroot()
    runs = [
        path
        for path in lines
        if path.get("stroke") in ("#0b559f", "#c24e00")
        and path.get("d").count("L") == len(full["progress"])
    ]
    assert len(runs) == len(full["players"]) == 22
    assert has_colour(Image.open(saved(page, "Picture (PNG)")), ACCENT)
    with page.expect_request(lambda sent: sent.method == "POST" and "/jobs" in sent.url) as asked:
        page.get_by_text("Save", exact=True).click()
        page.route("**/v1/jobs?", lambda route: None)  # Drawing it is tested with the routes.
        page.get_by_role("button", name="Clip, next 8 s (MP4)").click()
    assert asked.value.post_data_json["forecast"] == made["id"]
