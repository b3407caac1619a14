"""Estimating the players off camera, beside reading and preparing the same match."""

from dataclasses import replace
from pathlib import Path

import kloppy

from benchmarks.support import data
from benchmarks.support.harness import report, seconds
from models.domain.quality import Quality
from models.motion.causal_camera import CausalEstimator
from models.preparation.estimates import with_unseen_players
from models.sports import SPORTS
from services.matches.exports import tracking_table
from testkit.accuracy import cameras
from testkit.reading import read

LIVE_FRAMES = 5000


def _compare(what: str, *files: bytes, **fields: str) -> None:
    match = read(*files, **fields)
    sent = replace(match, frames=match.frames.seen_only())
    added = seconds(lambda: with_unseen_players(sent, Quality()))
    rest = seconds(lambda: read(*files, **fields)) - added
    report(what, f"{added:.2f} s, {added / rest:.2f} of the rest of the ingest", "under 1")


def main() -> None:
    tracking, events = (path.read_bytes() for path in data.whole_match())
    _compare("fully tracked, 25 Hz", tracking, events)
    match = read(tracking, events)
    frames, players = cameras.filmed(match, cameras.panning()(match)).frames, match.info.players
    table = tracking_table(frames, players, False).select(r"^(Period|Time.*|.*_[xy])$")
    _compare("behind a simulated camera, 25 Hz", table.write_csv().encode(), events)
    files = Path(kloppy.__file__).parent / "tests/files"
    raw, meta = (files / f"skillcorner_{part}_data.json" for part in ("structured", "match"))
    _compare("SkillCorner, 10 Hz", raw.read_bytes(), [], meta.read_bytes(), provider="skillcorner")

    def follow() -> None:
        estimator = CausalEstimator(SPORTS["soccer"], players)
        for row in range(LIVE_FRAMES):
            one = slice(row, row + 1)
            estimator.advance(frames.time[one], frames.positions[one], frames.ball[one])

    report("causal, a frame at a time", f"{1e6 * seconds(follow) / LIVE_FRAMES:.0f} µs a frame")
