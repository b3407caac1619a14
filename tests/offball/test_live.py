"""The client's live stream, and `offball replay`."""

import socket

from polars.testing import assert_frame_equal
from typer.testing import CliRunner

from offball.cli import app
from testkit.browser import key_of
from testkit.live import bare_frames, simulated_match
from testkit.uploads import simulated_files, upload


def test_the_client_resumes_after_a_dropped_connection(sqlite_client):
    frames = bare_frames(simulated_match())
    with sqlite_client.live("soccer") as stream:
        stream.subscribe(positions=True)
        for at, frame in enumerate(frames):
            stream.send(frame)
            if at == 50:
                stream._socket.socket.shutdown(socket.SHUT_RDWR)
        while (answer := stream.receive("frame", 120))["time"] < frames[-1]["time"]:
            pass
        assert len(answer["players"]) == 22
        assert sqlite_client.wait(stream.end())["frames"] == len(frames)


def test_a_replay_gives_the_match_that_an_upload_does(sqlite_client, tmp_path):
    files = list(simulated_files("soccer", 20))
    for _, (name, content) in files:
        (tmp_path / name).write_bytes(content)
    arguments = ["replay", *map(str, tmp_path.iterdir()), "--sport", "soccer", "--speed", "100"]
    variables = {"OFFBALL_URL": sqlite_client.url, "OFFBALL_KEY": key_of(sqlite_client)}
    done = CliRunner().invoke(app, arguments, env=variables, catch_exceptions=False)
    assert done.exit_code == 0 and "refused" not in done.output, done.output
    replayed, uploaded = done.stdout.split()[-1], upload(sqlite_client, files)
    for table in (sqlite_client.tracking, sqlite_client.events):
        assert_frame_equal(table(replayed), table(uploaded), abs_tol=1e-3)
