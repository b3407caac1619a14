"""Finding a moment, naming it, and keeping it."""

import json
import re
from pathlib import Path

import kloppy
import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect

from testkit.browser import drawn
from testkit.uploads import simulated_files, upload
from tests.viewer.playing import MOMENT, at_moment, opened, place_of

KLOPPY = Path(kloppy.__file__).parent / "tests" / "files"


def test_freeze_frames_a_millisecond_apart_are_told_apart(tab, client):
    events = json.loads((KLOPPY / "statsbomb_3788741_event.json").read_text())
    events = events[:2] + [event for event in events if event["minute"] >= 91]
    ids = {event["id"] for event in events}
    frames = json.loads((KLOPPY / "statsbomb_3788741_360.json").read_text())
    frames = [frame for frame in frames if frame["event_uuid"] in ids]
    files = [("events", ("e", json.dumps(events))), ("meta", ("f", json.dumps(frames)))]
    match_id = upload(client, files, provider="statsbomb")
    client.wait(client.run("maps", match_id=match_id, model="ppcf"))
    page = opened(tab, match_id, period=2, time=2813.4)
    for time in (2813.854, 2815.271, 2815.84, 2815.841):
        page.get_by_role("button", name="Next event").click()
        value = client.map(match_id, period=2, time=time).team_value
        expect(page.locator(".summary")).to_contain_text(f"{100 * value:.1f}%")
        assert float(place_of(page)["time"]) == pytest.approx(time, abs=1e-6)
    expect(page.locator(".events [aria-current=true]")).to_contain_text("Shot")
    shot = page.locator(".summary").inner_text()
    page.reload()
    expect(page.locator(".summary")).to_have_text(shot)
    page.keyboard.press("ArrowLeft")
    expect(page.locator(".events [aria-current=true]")).to_contain_text("Ball receipt")
    expect(page.get_by_label("Forecast")).to_be_hidden()
    expect(page.get_by_label("Ball from events")).to_be_hidden()


def test_a_lost_connection_is_marked_and_mended(tab, client, match):
    page = at_moment(tab, match)
    tab.expected.append("ERR_INTERNET_DISCONNECTED")
    before = drawn(page)
    page.context.set_offline(True)
    page.get_by_role("slider", name="Time").fill("45")
    expect(page.locator(".pitch-status")).to_contain_text("Trying again")
    expect(page.locator(".summary")).to_be_empty()
    assert drawn(page) != before
    page.context.set_offline(False)
    value = client.map(match["id"], period=2, time=45).team_value
    expect(page.locator(".summary")).to_contain_text(f"{100 * value:.1f}%")
    expect(page.locator(".pitch-status")).to_be_hidden()

    page.context.set_offline(True)
    page.locator("canvas.pitch").focus()
    for key in ("n", "ArrowUp"):
        page.keyboard.press(key)
    expect(page.locator(".summary")).to_be_empty()  # The real play's figure is not the what-if's.
    page.context.set_offline(False)
    expect(page.locator(".readout")).to_contain_text("points, from")


def test_a_click_near_a_peak_lands_on_it(tab, client, match):
    client.wait(client.run("maps", match_id=match["id"], model="obso"))
    series = client.get(f"/v1/matches/{match['id']}/series/obso", period=2, players=False).json()
    peak = int(np.argmax(np.array(series["team_value"]) * series["in_play"]))
    time, value = series["time"][peak], f"{100 * series['team_value'][peak]:.1f}"
    page = at_moment(tab, match, model="obso")
    box, period = page.locator(".timeline").bounding_box(), match["periods"][1]
    x = box["x"] + box["width"] * (time - period["start"]) / (period["end"] - period["start"]) - 3
    y = box["y"] + (30 if series["attacking_team"][peak] == "home" else 56)
    for _ in range(900):  # The timeline's values come after the pitch's.
        page.mouse.move(x, y + 1)
        page.mouse.move(x, y)
        if "%" in page.locator(".tip").text_content():
            break
        page.wait_for_timeout(100)
    shown = re.search(r"([\d.]+)%", page.locator(".tip").inner_text())
    assert float(shown[1]) == pytest.approx(float(value), abs=0.06)
    page.mouse.click(x, y)
    assert float(place_of(page)["time"]) == pytest.approx(time)


def test_the_keys_and_the_list_stay_put_after_a_click_and_the_address_follows(tab, match):
    page = at_moment(tab, match)
    rows, timer = page.locator(".events button"), page.get_by_role("timer")
    assert rows.count() > 20
    rows.nth(5).hover()
    box = rows.nth(5).bounding_box()
    rows.nth(5).click()
    expect(rows.nth(5)).to_have_attribute("aria-current", "true")
    assert rows.nth(5).bounding_box() == box
    time = float(place_of(page)["time"])
    for control in (page.locator(".ranking button").first, page.get_by_label("Pass options")):
        control.click()
        page.keyboard.press("ArrowRight")
    place = place_of(page)
    assert float(place["time"]) == pytest.approx(time + 0.2) and "whatif" not in place
    page.get_by_label("Pass options").click()
    page.keyboard.press("Space")
    expect(page).not_to_have_url(re.compile(f"time={place['time']}&"))
    expect(page.get_by_label("Pass options")).not_to_be_checked()
    page.get_by_role("button", name="Pause").click()
    expect(page.get_by_role("button", name="Play", exact=True)).to_be_visible()
    place, clock = place_of(page), timer.inner_text()
    page.reload()
    expect(timer).to_have_text(clock)
    assert place_of(page) == place


def test_a_match_opens_on_its_players_and_its_gaps_are_passed_over(tab, client):
    [(role, (name, content)), _] = simulated_files(seconds=90)
    table, time = pl.read_csv(content), pl.col("Time [s]")
    unseen = (time < 10) | time.is_between(30, 70)
    table = table.with_columns(pl.when(~unseen).then(pl.col("^(Home|Away|ball)_.*$")))
    page = opened(tab, upload(client, [(role, (name, table.write_csv()))]))
    assert 10 <= float(place_of(page)["time"]) < 30
    page.get_by_role("slider", name="Time").fill("50")
    expect(page.get_by_text("No tracking at this moment")).to_be_visible()
    page.get_by_text("Save", exact=True).click()
    expect(page.get_by_role("button", name="Picture (PNG)")).to_be_disabled()
    page.get_by_text("Save", exact=True).click()
    page.get_by_role("button", name="Go to 1:10").click()
    expect(page.get_by_role("timer")).to_have_text("1:10.1")
    page.get_by_role("slider", name="Time").fill("29.8")
    page.keyboard.press("Space")
    expect(page.get_by_role("timer")).to_contain_text(re.compile(r"^1:"), timeout=30_000)


def test_a_link_to_what_is_gone_still_opens(tab, match):
    page = at_moment(tab, match)
    tab.expected.append("status of 404")
    for field, value, words in (
        ("job", "0" * 24, "have been deleted"),
        ("pass", 999_999, "no options for this pass"),
        ("whatif", '{"players": {"Home_1": [1]}}', "what-if is damaged"),
    ):
        page.goto(tab.client.link(match["id"], **MOMENT, **{field: value}))
        expect(page.locator("#notices")).to_contain_text(words)
        expect(page.locator(".summary")).to_contain_text("%")
        expect(page).not_to_have_url(re.compile(f"&{field}="))


@pytest.mark.parametrize("width", [390, 820])
def test_a_small_screen_holds_it_all_and_scrolls_past_the_timeline(new_tab, match, width):
    tab = new_tab(width=width, height=700, has_touch=True, is_mobile=True)
    page = at_moment(tab, match, options=1, model="threat")
    page.get_by_text("Save", exact=True).tap()
    assert page.evaluate("document.documentElement.scrollWidth") == width
    for part in (".summary", ".menu[open] > div", ".keys"):
        box = page.locator(part).bounding_box()
        assert box["x"] >= 0 and box["x"] + box["width"] <= width
        assert page.locator(part).evaluate("node => node.scrollWidth <= node.clientWidth")
    page.get_by_text("Save", exact=True).tap()
    page.locator(".timeline").scroll_into_view_if_needed()
    box, touch = page.locator(".timeline").bounding_box(), page.context.new_cdp_session(page)
    x, y, top = box["x"] + 0.8 * box["width"], box["y"] + 5, page.evaluate("scrollY")
    for kind, rise in (("touchStart", 0), ("touchMove", 40), ("touchMove", 90), ("touchEnd", 90)):
        points = [] if kind == "touchEnd" else [{"x": x, "y": y + 40 - rise}]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    page.wait_for_function("top => scrollY > top", arg=top)
    expect(page.get_by_role("timer")).to_have_text("0:12.0")
