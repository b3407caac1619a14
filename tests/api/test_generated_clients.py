"""Clients are generated from the OpenAPI document, and its examples work."""

import os
import subprocess

import pytest

from testkit.browser import CHROMIUM, Tab, chromium, key_of
from testkit.data import ROOT, missing
from testkit.uploads import simulated_files

GENERATORS = ROOT / ".venv/generators"


def run(program, *arguments, cwd):
    if not (GENERATORS / program).exists():
        missing("needs `make generators`")
    command = [GENERATORS / program, *arguments]
    environment = os.environ | {"PYTHONPATH": str(cwd)}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, (done.stdout + done.stderr)[-3000:]
    return done.stdout + done.stderr


@pytest.fixture
def folder(sqlite_client, tmp_path):
    """This folder has the document and a simulated match's files."""
    sqlite_client.save("/openapi.json", tmp_path / "openapi.json")
    for _, (name, content) in simulated_files():
        (tmp_path / name).write_bytes(content)
    return tmp_path


def test_a_python_client_is_generated_with_no_warning(folder):
    (folder / "config.json").write_text('{"post_hooks": []}')  # The hooks only format the code.
    options = ["--meta=none", "--output-path=generated", "--config=config.json"]
    generate = ["generate", "--path=openapi.json", "--fail-on-warning", *options]
    run("bin/openapi-python-client", *generate, cwd=folder)
    assert (folder / "generated/api/jobs/start_job.py").exists()


def test_generated_typescript_compiles_and_asks_only_for_required_fields(folder):
    said = run("node_modules/.bin/openapi-typescript", "openapi.json", "-o", "api.ts", cwd=folder)
    assert len(said.strip().splitlines()) == 2, said  # They are its version and the file's name.
    (folder / "use.ts").write_text("""
        import type { operations } from "./api";
        type Body = operations["start_job"]["requestBody"]["content"]["application/json"];
        export const good: Body = { kind: "maps", match_id: "m", model: "ppcf" };
        // @ts-expect-error
        export const bad: Body = { kind: "maps", match_id: "m", model: "none" };
    """)
    run("node_modules/.bin/tsc", "--noEmit", "--strict", "--lib", "es5", "use.ts", cwd=folder)


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_try_it_out_uploads_a_file(sqlite_client, folder):
    def execute():
        with page.expect_response("**/v1/matches") as sent:
            page.get_by_role("button", name="Execute").click()
        assert sent.value.status == 202, sent.value.text()
        return sqlite_client.match(sqlite_client.wait(sent.value.json())["match_id"])

    with chromium() as browser:
        page = Tab(browser, sqlite_client).page
        page.goto(f"{sqlite_client.url}/docs#/matches/upload_match")
        page.locator(".auth-wrapper .authorize").click()
        page.locator(".modal-ux input").fill(key_of(sqlite_client))
        page.keyboard.press("Enter")
        page.locator(".close-modal").click()
        page.get_by_role("button", name="Try it out").click()
        page.locator("[data-property-name=tracking] [type=file]").set_input_files(
            folder / "tracking.csv"
        )
        assert execute()["name"] is None
