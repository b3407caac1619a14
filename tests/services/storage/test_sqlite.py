import os
import sqlite3

import pytest
from typer.testing import CliRunner

from migrations import schema
from offball.cli import app
from services.storage.backend import Backend
from services.storage.backup import back_up
from testkit.cluster import settings_from


def migrate(folder):
    return CliRunner().invoke(app, ["migrate", "--data-dir", str(folder)])


@pytest.mark.parametrize("name", ["a?b=c", "a;b", "a%41", "100%", "a#b c+é@:d"])
def test_the_databases_are_in_the_folder_and_private(tmp_path, name):
    (folder := tmp_path / name).mkdir(0o755)
    before = os.umask(0o022)
    try:
        backend = Backend(settings_from(folder, {}))
        schema.upgrade(backend)
        backend.broker.wake()
        backend.broker.prune()
        assert backend.broker.backlog("single") == 1
        back_up(backend.settings, folder / "copy")
    finally:
        os.umask(before)
    assert list(tmp_path.iterdir()) == [folder]
    assert {"offball.db", "broker.db", "copy"} <= {file.name for file in folder.iterdir()}
    assert {file.stat().st_mode & 0o777 for file in folder.iterdir()} == {0o600}


@pytest.mark.parametrize(("found", "left"), [(0o644, 0o600), (0o660, 0o660)])
def test_a_database_that_everyone_could_read_is_closed(tmp_path, found, left):
    (file := tmp_path / "offball.db").touch()
    file.chmod(found)
    assert migrate(tmp_path).exit_code == 0
    assert file.stat().st_mode & 0o777 == left


def test_a_database_that_an_earlier_version_misplaced_is_named(tmp_path):
    (tmp_path / "club").touch()
    assert f"data in {tmp_path}/club; move" in migrate(tmp_path / "club?2026").stderr


def test_an_old_sqlite_is_refused_by_name(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.34.1")
    result = migrate(tmp_path)
    assert result.exit_code == 1 and "SQLite 3.34.1, and offball needs 3.35" in result.stderr
