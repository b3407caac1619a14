from playwright.sync_api import expect

from testkit.browser import drawn
from testkit.uploads import simulated_files

MARKUP = "<img src=x onerror=alert(1)>"


def test_a_match_is_uploaded_mapped_and_played(tab):
    page = tab.sign_in()
    page.get_by_label("Name").fill(MARKUP)
    page.get_by_role("combobox", name="Sport", exact=True).select_option("basketball")
    for (_, (name, data)), label in zip(
        simulated_files("basketball"), ("Tracking", "Event"), strict=True
    ):
        file = {"name": name, "mimeType": "text/csv", "buffer": data}
        page.get_by_label(f"{label} files").set_input_files(file)
    page.get_by_role("button", name="Upload").click()
    expect(page.locator("h1")).to_have_text(MARKUP)
    expect(page.locator(".ranking li")).to_have_count(10)

    before = drawn(page)
    page.get_by_label("Speed").select_option("4")
    page.get_by_role("button", name="Play", exact=True).click()
    expect(page.get_by_role("timer")).to_have_text("0:19.9")  # through two windows, to the end
    expect(page.get_by_role("button", name="Play", exact=True)).to_be_visible()
    assert drawn(page) != before

    page.get_by_role("link", name="Quality and jobs").click()
    expect(page.get_by_role("row", name="Velocities inferred")).to_be_visible()
    expect(page.get_by_role("row", name="Maps (ppcf)")).to_contain_text("succeeded")
    page.get_by_role("link", name="offball").click()
    expect(page.get_by_role("link", name=MARKUP)).to_be_visible()
