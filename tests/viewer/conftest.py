"""One browser and one analysed match serve all the viewer's tests."""

import pytest
from playwright.sync_api import expect

from testkit.browser import CHROMIUM, Tab, chromium, key_of
from testkit.data import missing
from testkit.uploads import simulated_files, upload

expect.set_options(timeout=90_000)


@pytest.fixture(scope="package")
def browser():
    """Playwright holds the thread's event loop, so it must close before other folders' tests."""
    if not CHROMIUM:
        missing("needs Chromium")
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def client(shared_service):
    with shared_service("sqlite").client() as client:
        yield client


@pytest.fixture(scope="session")
def match(client):
    match_id = upload(client, simulated_files(seconds=90, periods=2))
    client.wait(client.run("maps", match_id=match_id, model="ppcf"))
    client.wait(client.run("analysis", match_id=match_id))
    return client.match(match_id)


@pytest.fixture
def new_tab(browser, client):
    """Each must end with no console error, no request elsewhere and no key in an address."""
    tabs = []
    yield lambda **device: tabs.append(Tab(browser, client, **device)) or tabs[-1]
    for tab in tabs:
        addresses = [*tab.requests, tab.page.url]
        tab.page.close()
        assert [error for error in tab.errors if not any(map(error.count, tab.expected))] == []
        assert all(url.removeprefix("blob:").startswith(client.url) for url in addresses)
        assert not any(key_of(client) in url for url in addresses)


@pytest.fixture
def tab(new_tab):
    return new_tab(width=1100, height=700)


@pytest.fixture(scope="session")
def read_key(shared_service, client):
    tenant = client.get("/v1/key").json()["tenant"]
    with shared_service("sqlite").client(tenant, "read") as reader:
        return key_of(reader)
