"""What the tests of the Play page share."""

from urllib.parse import parse_qsl, urlsplit

from playwright.sync_api import expect

MOMENT = {"period": 2, "time": 12}


def opened(tab, match_id, key=None, **place):
    page = tab.sign_in(tab.client.link(match_id, view="play", **place), key)
    expect(page.locator(".summary")).to_contain_text("%")
    return page


def at_moment(tab, match, **more):
    return opened(tab, match["id"], **MOMENT, **more)


def standing(client, match, player):
    row = client.tracking(match["id"], period=2, start=12, end=12).row(0, named=True)
    return row[f"{player}_x"], row[f"{player}_y"]


def place_of(page):
    """The fields of the link that the page gives out."""
    page.get_by_role("button", name="Copy link").click()
    return dict(parse_qsl(urlsplit(page.evaluate("location.href")).fragment))


def saved(page, item):
    page.get_by_text("Save", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("button", name=item).click()
    return download.value.path()


def drag(tab, match, start, end):
    tab.page.mouse.move(*tab.pixel(match, *start))
    tab.page.mouse.down()
    tab.page.mouse.move(*tab.pixel(match, *end), steps=2)
    tab.page.mouse.up()
