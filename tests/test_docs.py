"""The manual's examples run as written, and its links lead somewhere."""

import gzip
import json
import os
import re
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import kloppy
import pytest

from models.simulation import simulate
from services import exports
from services.gps_samples import rugby_upload
from tests.browser import CHROMIUM, Tab, chromium, key_of
from tests.support import ROOT, shared, upload

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
KLOPPY = Path(kloppy.__file__).parent / "tests/files"
FEEDS = {
    "match.dat": "tracab_raw.dat",
    "metadata.xml": "tracab_meta.xml",
    "f24.xml": "opta_f24.xml",
    "f7.xml": "opta_f7.xml",
    "events.json": "statsbomb_event.json",
    "lineups.json": "statsbomb_lineup.json",
}
# A reader waits between two commands, so this curl waits for any job that it has started.
SHELL = """set -euo pipefail
curl() {
    local answer job key="Authorization: Bearer $OFFBALL_KEY"
    answer=$(command curl -sS --fail-with-body "$@") || { echo "$answer" >&2; return 1; }
    echo "$answer"
    job=$(jq -r 'select(.attempt != null) | .id' <<<"$answer" 2>/dev/null) || return 0
    [ -z "$job" ] || command curl -sS -H "$key" "$OFFBALL_URL/v1/jobs/$job?wait=120" |
        tee /dev/stderr | jq -e '.status == "succeeded"' >/dev/null
}
"""


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.S | re.M
    )


@cache
def example_files():
    match, gps = simulate("soccer", 470, rate=5), rugby_upload(60)
    tracking = exports.tracking_table(match, match.players, simulated=True)
    tables = {
        "tracking.csv": tracking,
        "home.csv": tracking.drop("^Away_.*$"),
        "away.csv": tracking.drop("^Home_.*$"),
        "events.csv": exports.events_table(match.events, simulated=True),
    }
    files = {name: exports.encode(table, "csv") for name, table in tables.items()}
    files |= {name: (KLOPPY / sample).read_bytes() for name, sample in FEEDS.items()}
    files |= {f"gps/{name}": content for name, content in gps.tracking.items()}
    return files | {"coded.xml": gps.events, "match.dat.gz": gzip.compress(files["match.dat"])}


@pytest.fixture
def match_id(sqlite_client, tmp_path, monkeypatch):
    """Of a match with OBSO maps, in the folder and the environment that the pages assume."""
    (tmp_path / "gps").mkdir()
    for name, content in example_files().items():
        (tmp_path / name).write_bytes(content)
    monkeypatch.chdir(tmp_path)
    files = [(role, example_files()[f"{role}.csv"]) for role in ("tracking", "events")]
    match_id = upload(sqlite_client, files, tags="league", date="2026-03-01")
    sqlite_client.wait(sqlite_client.run("maps", match_id=match_id, model="obso"))
    monkeypatch.setenv("OFFBALL_URL", str(sqlite_client.http.base_url).rstrip("/"))
    monkeypatch.setenv("OFFBALL_KEY", key_of(sqlite_client))
    monkeypatch.setenv("MATCH", match_id)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    return match_id


@pytest.mark.skipif(not (shutil.which("jq") and shutil.which("curl")), reason="needs curl and jq")
@pytest.mark.parametrize(
    "page",
    [
        "getting-started",
        "batches",
        "calibration",
        "client",
        "gps",
        "inputs",
        "models",
        "preparation",
        "timing",
        "viewer",
    ],
)
def test_shell_examples(match_id, page):
    for number in (1, 2) if page == "timing" else ():
        packed = shared(f"data/ultimate/ufatrack/2_{number}.csv.gz").read_bytes()
        Path(f"2_{number}.csv").write_bytes(gzip.decompress(packed))
    script = SHELL + "".join(blocks(f"{page}.md", "sh"))
    done = subprocess.run(["bash", "-c", script], capture_output=True, text=True)
    assert done.returncode == 0 and done.stdout + done.stderr, done.stderr[-2000:]


@pytest.mark.parametrize("page", ["ball", "client"])
def test_python_examples(sqlite_client, match_id, page):
    before = len(sqlite_client.jobs(status="succeeded"))
    exec("".join(blocks(f"{page}.md", "python")), {"client": sqlite_client, "match_id": match_id})
    assert len(sqlite_client.jobs(status="succeeded")) > before


def test_the_scene_example(sqlite_client):
    scene = json.loads(blocks("models.md", "json")[0])
    assert sqlite_client.request("POST", "/v1/evaluate", json=scene).json()["team_value"] > 0


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_the_javascript_example(sqlite_client, match_id):
    sqlite_client.wait(sqlite_client.run("maps", match_id=match_id, model="ppcf"))
    url, [code] = os.environ["OFFBALL_URL"], blocks("getting-started.md", "js")
    with chromium() as browser:
        page = Tab(browser, sqlite_client).page
        page.goto(f"{url}/healthz")
        page.evaluate(f"(all) => ({code})(...all)", [url, key_of(sqlite_client), match_id, 1, 12])
        box = page.evaluate(
            "(({width, height}) => [width, height])(document.querySelector('svg').getBBox())"
        )
    assert box == pytest.approx([105, 68], abs=0.01)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in {re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings}
