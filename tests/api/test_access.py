import httpx

from services.tenants import keys
from testkit.uploads import post_match


def test_only_a_live_key_is_let_in(service, client):
    assert httpx.get(f"{service.url}/healthz").status_code == 200
    assert httpx.post(f"{service.url}/v1/jobs", content=b"{").status_code == 401
    assert client.http.get("/v1/matches").status_code == 200
    keys.revoke(service.backend, client.http.headers["Authorization"].split()[1])
    assert client.http.get("/v1/matches").status_code == 401


def test_a_read_key_reads_and_another_tenant_sees_nothing(service):
    owner, reader, stranger = service.client("a"), service.client("a", "read"), service.client()
    job = post_match(owner)
    owner.wait(job)
    for path in (f"/v1/matches/{job['match_id']}", f"/v1/jobs/{job['id']}"):
        assert (reader.http.get(path).status_code, reader.http.delete(path).status_code) == (
            200,
            403,
        )
        assert stranger.http.get(path).status_code == stranger.http.delete(path).status_code == 404
    assert reader.http.post("/v1/evaluate", json={}).status_code == 422
    assert stranger.http.get("/v1/jobs").json()["items"] == []


def test_only_listed_origins_pass_cors(sqlite_client):
    def allowed(origin):
        headers = {"Origin": origin, "Access-Control-Request-Method": "POST"}
        answer = sqlite_client.http.options("/v1/jobs", headers=headers)
        return answer.headers.get("access-control-allow-origin")

    assert (allowed("https://a.test"), allowed("https://b.test")) == ("https://a.test", None)


def test_every_reference_in_the_openapi_document_resolves(sqlite_client):
    response = sqlite_client.request("GET", "/openapi.json")
    named = {part.split('"')[0] for part in response.text.split('"#/components/schemas/')[1:]}
    assert {"Options", "Map", "FeatureCollection"} <= named
    assert named <= response.json()["components"]["schemas"].keys()
