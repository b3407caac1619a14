from playwright.sync_api import expect

from testkit.live import bare_frames, simulated_match


def test_a_live_match_is_watched_to_its_end(tab, client, read_key):
    with client.live("soccer", name="Cup tie") as stream:
        page = tab.sign_in(f"{client.url}/#view=live", read_key)
        page.get_by_role("link", name="Cup tie").click()
        expect(page.get_by_text("Waiting for play")).to_be_visible()
        for frame in list(bare_frames(simulated_match()))[:51]:
            stream.send(frame)
        expect(page.get_by_role("timer")).to_have_text(f"Period 1, 0:{int(frame['time']):02}")
        expect(page.get_by_text("pitch control:")).to_be_visible()
        stream.end()
    page.get_by_role("link", name="Open the match").click()
    expect(page.locator("h1")).to_have_text("Cup tie")
