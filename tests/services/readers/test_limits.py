"""Input past a limit is refused within a cap on memory and on processor time."""

import bz2
import gzip
import io
import json
import lzma
import subprocess
import sys
import zipfile

import polars as pl
import pytest
import xlsxwriter

from models.domain.types import InputError
from services.readers.parsing.packing import unpack
from testkit.data import ROOT

PEAK_BYTES, CPU_SECONDS = 700e6, 60
UNPACKED = 10**8  # every other limit keeps its default
HEADER = b"Period,Time [s],ball_x,ball_y\n"

# One process reads every case, since starting it costs more than they do.
CHILD = f"""
import json, resource, sys
from pathlib import Path
resource.setrlimit(resource.RLIMIT_CPU, ({CPU_SECONDS}, {CPU_SECONDS}))
resource.setrlimit(resource.RLIMIT_DATA, (3 << 30, 3 << 30))
from models.domain.types import InputError
from services.readers.parsing.packing import unpack
from tests.services.readers.reading import recording_of

for folder in sorted(Path(sys.argv[1]).iterdir()):
    try:
        for path in list(folder.iterdir()):
            unpack(path, path.name, 0, {UNPACKED})
        recording_of(folder.name.split("-")[0], {{path: path.name for path in folder.iterdir() }})
        message = "accepted"
    except InputError as error:
        message = str(error)
    status = Path("/proc/self/status").read_text()
    print(json.dumps([folder.name, message, 1024 * int(status.split("VmHWM:")[1].split()[0])]))
"""


def zipped(**members):
    with zipfile.ZipFile(
        out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def many_rows(**columns):
    pl.LazyFrame(columns).join(
        pl.LazyFrame({"Period": pl.ones(2_600_000, pl.Int8, eager=True)}), how="cross"
    ).collect().write_parquet(out := io.BytesIO())
    return out.getvalue()


def far_cell():
    with xlsxwriter.Workbook(out := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "Period")
        sheet.write("XFD1048576", 1)
    return out.getvalue()


def people(count):
    names = [f"Home_{n}_{axis}" for n in range(count) for axis in "xy"]
    return ",".join(["Period,Time", *names]).encode() + b"\n1,0" + b",1" * len(names)


def tracab(frames):
    meta = (
        '<a><match iFrameRateFps="25"><period iId="1" iStartFrame="1" iEndFrame="9"/></match></a>'
    )
    return {"tracking": b"1::0,0,0,0,H;:\n" * frames, "meta": meta.encode()}


ZEROS = bytes(10**7)
SCENE = b'{"period":1,"gameClock":0,"homePlayers":[],"awayPlayers":[]}\n'
CASES = {
    "common-100 GB in gzip": (lambda: gzip.compress(ZEROS) * 10_000, "MAX_UNPACKED_BYTES"),
    "common-gzip in gzip": (lambda: gzip.compress(gzip.compress(ZEROS) * 99), "MAX_UNPACKED_BYTES"),
    "common-100 GB in bzip2": (lambda: bz2.compress(ZEROS) * 10_000, "MAX_UNPACKED_BYTES"),
    "common-100 GB in xz": (lambda: lzma.compress(ZEROS, preset=0) * 10_000, "MAX_UNPACKED_BYTES"),
    "common-zip": (lambda: zipped(a=ZEROS * 6, b=ZEROS * 5), "MAX_UNPACKED_BYTES"),
    "common-frames in CSV": (lambda: HEADER + b"1,0,0,0\n" * 1_000_001, "MAX_FRAMES"),
    "common-frames in Parquet": (lambda: many_rows(Time=[0], ball_x=[0], ball_y=[0]), "MAX_FRAMES"),
    "common-frames in JSON": (
        lambda: b'{"Time":[],"ball_x":[],"ball_y":[],"Period":[' + b"1," * 30_000_000 + b"1]}",
        "MAX_FRAMES",
    ),
    "common-empty objects": (lambda: b"[" + b"{}," * 30_000_000 + b"{}]", "too small to be"),
    "common-people": (lambda: people(101), "MAX_PEOPLE"),
    "common-columns": (lambda: people(3000), "the limit is 5,000"),
    "common-cells": (lambda: HEADER[:-1] + b",a" * 4000 + b"\n1" * 900_000 + b"\n", "000 cells"),
    "common-worksheet": (far_cell, "reaches cell XFD1048576"),
    "common-events": (
        lambda: {
            "tracking": HEADER + b"1,0,0,0",
            "events": b"Team,Type,Period,Start Frame\n" + b"Home,pass,1,0\n" * 200_001,
        },
        "MAX_EVENTS",
    ),
    "tracab-frames": (lambda: tracab(1_000_001), "MAX_FRAMES"),
    "secondspectrum-frames": (lambda: SCENE * 1_000_001, "MAX_FRAMES"),
    "secondspectrum-one line": (
        lambda: b'{"homePlayers":[' + b"{}," * 30_000_000,
        "a line of over",
    ),
    "secondspectrum-meta": (
        lambda: {"tracking": SCENE, "meta": b'{"homePlayers":[' + b"{}," * 30_000_000},
        "the limit for such a file",
    ),
}


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak of memory from /proc")
def test_every_limit_holds_within_the_caps(tmp_path):
    for name, (make, _) in CASES.items():
        files = make()
        (tmp_path / name).mkdir()
        for role, content in files.items() if isinstance(files, dict) else [("tracking", files)]:
            (tmp_path / name / role).write_bytes(content)
    command = [sys.executable, "-c", CHILD, tmp_path]
    lines = subprocess.check_output(command, cwd=ROOT, text=True).splitlines()
    for path in tmp_path.glob("*/*"):
        path.unlink()
    assert len(lines) == len(CASES)
    for name, message, peak in map(json.loads, lines):
        assert CASES[name][1] in message, name
        assert peak < PEAK_BYTES, name


PACKERS = {
    "plain": bytes,
    "gzip": gzip.compress,
    "bzip2": bz2.compress,
    "xz": lzma.compress,
    "zip": lambda content: zipped(**{"match.csv": content, "__MACOSX/._match.csv": b""}),
    "gzipped bzip2": lambda content: gzip.compress(bz2.compress(content)),
}


@pytest.mark.parametrize("packer", PACKERS)
def test_a_packed_file_becomes_its_content(packer, tmp_path):
    (path := tmp_path / "0").write_bytes(PACKERS[packer](HEADER * 100))
    assert unpack(path, "a", 7, 7 + len(HEADER) * 100) == 7 + len(HEADER) * 100
    assert path.read_bytes() == HEADER * 100


@pytest.mark.parametrize("packer", ["gzip", "bzip2", "xz", "zip"])
def test_a_packed_file_cut_short_is_refused(packer, tmp_path):
    (path := tmp_path / "0").write_bytes(PACKERS[packer](HEADER * 100)[:-12])
    with pytest.raises(InputError, match=r"^a: is a damaged or cut-short archive"):
        unpack(path, "a", 0, UNPACKED)
