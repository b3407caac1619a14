import re

from playwright.sync_api import expect

from testkit.browser import drawn


def test_a_run_opens_beside_its_best_timing(tab, client, match):
    page = tab.sign_in(client.link(match["id"], view="runs"))
    runs = list(client.items(f"/v1/matches/{match['id']}/runs"))
    expect(page.locator("h2 + span")).to_have_text(str(len(runs)))
    run = max(runs, key=lambda run: (run["verdict"] in ("early", "late"), run["lost"]))
    page.get_by_label("Player").select_option(run["player"])
    page.get_by_role("button", name="Timing").click()
    page.locator("tbody td").nth(2).click()
    expect(page).to_have_url(re.compile(f"run={run['id']}&shift"))
    page.reload()
    expect(page.locator(".side b")).to_have_text([f"{run[v]:.1%}" for v in ("v_real", "v_best")])
    expect(page.locator(".side h2").last).to_contain_text("(best)")
    expect(page.locator(".shifts button")).to_have_count(len(run["v_scenario"]))
    expect(page.get_by_role("timer")).not_to_be_empty()
    before, clock = drawn(page), page.get_by_role("timer").inner_text()
    page.keyboard.press("ArrowLeft")
    expect(page.get_by_role("timer")).not_to_have_text(clock)
    assert drawn(page) != before

    page.get_by_role("link", name="All runs").click()
    own = [one for one in runs if one["player"] == run["player"]]
    expect(page.locator("tbody tr")).to_have_count(len(own))
    expect(page.locator(".verdict")).to_have_count(0)
