"""What RFC 9110 asks of conditional requests, content codings and methods."""

import pytest

from tests.in_process import in_process

PAGE = "/static/main.js"


@pytest.fixture
def back_end():
    return "sqlite"


@pytest.fixture
def http(backend):
    with in_process(backend, "club", "read") as http:
        yield http


def test_a_304_has_the_headers_that_a_cache_needs(http):
    whole = http.get(PAGE)
    for held in (whole.headers["ETag"], f'"other", {whole.headers["ETag"]}', "*"):
        again = http.get(PAGE, headers={"If-None-Match": held})
        assert again.status_code == 304
        for name in ("ETag", "Vary", "Cache-Control"):
            assert again.headers[name] == whole.headers[name]
    assert http.get(PAGE, headers={"If-None-Match": '"*"'}).status_code == 200
    assert http.get("/v1/jobs/none/result", headers={"If-None-Match": "*"}).status_code == 404


def test_gzip_follows_the_weights_of_accept_encoding(http):
    def zipped(accepted):
        return "Content-Encoding" in http.get(PAGE, headers={"Accept-Encoding": accepted}).headers

    for accepted in ("gzip", "br, GZIP ; q=0.1", "*", "x-gzip", "identity;q=0.2, gzip;q=0.5"):
        assert zipped(accepted), accepted
    for accepted in (
        "",
        "gzip;q=0",
        "*, gzip; Q=0.000",
        "*;q=0",
        "notgzip",
        "identity, gzip;q=0.5",
    ):
        assert not zipped(accepted), accepted


def test_allow_lists_every_method_of_the_address(http):
    assert http.put("/v1/matches/a").headers["Allow"] == "DELETE, GET, HEAD, PATCH"
    assert http.delete("/v1/matches").headers["Allow"] == "GET, HEAD, POST"
    assert http.get("/v1/evaluate").headers["Allow"] == "POST"
    assert http.head("/v1/usage?format=json").status_code == 200
