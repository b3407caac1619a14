import re

from playwright.sync_api import expect

from testkit.browser import drawn


def test_a_run_opens_beside_its_best_timing(tab, client, match):
    page = tab.sign_in(client.link(match["id"], view="runs"))
    expect(page.locator(".verdict")).to_contain_text("start", ignore_case=True)
    run = client.get(f"/v1/matches/{match['id']}/runs", sort="lost").json()["items"][1]
    page.get_by_label("Order").select_option("lost")
    expect(page.locator(".runs button").nth(1)).to_contain_text(f"+{run['lost']:.2f}")
    page.locator(".runs button").nth(1).click()
    expect(page).to_have_url(re.compile(f"run={run['id']}&"))
    page.reload()
    expect(page.locator(".side b")).to_have_text([f"{run[v]:.3f}" for v in ("v_real", "v_best")])
    expect(page.locator(".side h2").last).to_contain_text("(best)")
    expect(page.locator(".shifts button")).to_have_count(len(run["v_scenario"]))
    expect(page.get_by_role("timer")).not_to_be_empty()
    before, clock = drawn(page), page.get_by_role("timer").inner_text()
    page.keyboard.press("ArrowLeft")
    expect(page.get_by_role("timer")).not_to_have_text(clock)
    assert drawn(page) != before
