import os
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import httpx

from offball.client import Client
from offball.embedded import embedded
from tests.servers import free_port, until
from tests.support import upload

OFFBALL = Path(sys.executable).with_name("offball")


def offball(*arguments, **options):
    return subprocess.run([OFFBALL, *arguments], capture_output=True, text=True, **options)


def test_keys_are_created_listed_and_revoked(tmp_path):
    key = offball("keys", "create", "--tenant", "club", "--role", "read", cwd=tmp_path).stdout
    key_id = re.fullmatch(r"ob_(\w+)_\w+\n", key)[1]
    assert offball("keys", "revoke", key_id, cwd=tmp_path).returncode == 0
    listed = offball("keys", "list", cwd=tmp_path).stdout
    assert re.fullmatch(rf"{key_id}\tclub\tread\t.*\trevoked\n", listed)
    stored = b"".join(file.read_bytes() for file in (tmp_path / "offball-data").iterdir())
    assert key.strip().encode() not in stored


def test_a_bad_setting_is_one_line(tmp_path):
    result = offball("migrate", cwd=tmp_path, env=os.environ | {"OFFBALL_THREADS": "0"})
    assert result.returncode == 1
    assert result.stderr == "offball: OFFBALL_THREADS: Input should be greater than 0\n"


def test_api_and_worker_run_apart_in_a_folder_with_its_own_models_py(
    tmp_path, back_end_settings, back_end
):
    for name in ("models", "services", "api", "worker", "migrations"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the wrong module')")
    options = {"cwd": tmp_path, "env": os.environ | back_end_settings(back_end)}
    key, port = offball("keys", "create", "--tenant", "club", **options).stdout.strip(), free_port()
    with ExitStack() as stack:
        for command in (["api", "--port", str(port)], ["worker"]):
            process = stack.enter_context(subprocess.Popen([OFFBALL, *command], **options))
            stack.callback(process.terminate)
        client = stack.enter_context(Client(f"http://127.0.0.1:{port}", key))
        until(lambda: client.http.get("/readyz").is_success, ignoring=httpx.ConnectError)
        assert client.wait(client.run("maps", match_id=upload(client), model="ppcf"))["frames"]
    assert process.returncode == 0  # the worker's, after SIGTERM


def test_the_children_of_a_killed_service_end_too(tmp_path):
    def refused():
        try:
            httpx.get(f"{service.url}/healthz", timeout=60)
        except httpx.TransportError as error:
            return isinstance(error, httpx.ConnectError)

    with embedded(tmp_path) as service:
        assert not refused()
        service.process.kill()
        until(refused, 20)
        service.process.communicate(timeout=30)  # the pipe ends only once no child holds it
