from playwright.sync_api import expect

MARKUP = "<img src=x onerror=alert(1)>"


def test_refusals_are_shown_in_the_services_words(tab):
    page = tab.sign_in(key="ob_no_such")
    expect(page.get_by_role("alert")).to_contain_text("unknown or revoked")
    tab.sign_in(tab.client.link(MARKUP))
    expect(page.locator(".notice").last).to_contain_text(f"there is no match '{MARKUP}'")
    # The browser itself notes each refusal.
    tab.errors[:] = [error for error in tab.errors if "status of 40" not in error]


def test_the_reference_page_needs_nothing_from_elsewhere(tab, client):
    answer = tab.page.goto(f"{client.url}/docs")
    expect(tab.page.get_by_text("/v1/evaluate").first).to_be_visible()
    assert "default-src 'none'" in answer.headers["content-security-policy"]
    assert client.http.get("/static/..%2Fapp.py").status_code == 404
