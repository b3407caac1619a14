"""OBSO, BIMOS and the pass model beside our PPCF, and beside the peer's PPCF and BIMOS."""

import importlib
import sys
import time
from importlib.metadata import distribution
from types import ModuleType
from unittest import mock

import numpy as np
import pandas as pd

from benchmarks.support import data, peer
from benchmarks.support.harness import report, seconds, service
from models.domain.options import Options
from models.domain.pitch import Grid, GridSize, Pitch, cell_centres
from models.domain.quality import Quality
from models.domain.scenes import Scenes
from models.domain.sport import Sport
from models.preparation.prepare import prepare
from models.simulation import simulate
from models.space.map_models import MAP_MODELS
from models.sports import SPORTS

BATCH = 500  # frames at once, as in a job
PEER_FRAMES = 4
PEER_COURT = Grid.over(Pitch(length=28, width=15), GridSize(nx=28, ny=15))


def _each(model: str, batches: list[Scenes], sport: Sport, grid: Grid) -> float:
    """Seconds a frame."""
    compute, points = MAP_MODELS[model], cell_centres(grid)

    def work() -> None:
        for scenes in batches:
            compute(scenes, points, sport, sport.params)

    return seconds(work, 5) / sum(len(scenes.ball) for scenes in batches)


def _beside_ppcf(name: str, batches: list[Scenes], targets: dict[str, str]) -> None:
    sport = SPORTS[name]
    grid = Grid.over(sport.pitch, sport.grid)
    base = _each("ppcf", batches, sport, grid)
    for model in ("obso", "bimos", "pass"):
        each = _each(model, batches, sport, grid)
        figure = f"{each * 1e6:.1f} µs a frame, {each / base:.2f}× PPCF"
        report(f"{name} {model} with shares, one core", figure, targets.get(model, ""))


def _peer_bimos() -> type:
    """Its packages' own imports, and its plotting and progress bars, go unused here."""
    package = ModuleType("peer_sports")
    package.__path__ = [str(distribution("openstarlab-spaceeval").locate_file("spaceeval/sports"))]
    sys.modules[package.__name__] = package
    sys.modules.setdefault("tqdm", mock.Mock())
    np.trapz = np.trapezoid  # NumPy has since renamed it
    return importlib.import_module("peer_sports.basketball.models.BIMOS").BIMOS


def _peer_row(scenes: Scenes, frame: int) -> pd.DataFrame:
    """From a corner, attackers first, with the basket at low x."""
    order = np.argsort(~scenes.attacking[frame], kind="stable")
    turn, corner = -float(scenes.direction[frame]), np.array([14, 7.5])
    row = dict(zip(("x_ball", "y_ball"), scenes.ball[frame] * turn + corner, strict=True))
    row["ball_holder"] = scenes.holder[frame, order].argmax() + 1
    for at, player in enumerate(order):
        state = (
            *(scenes.positions[frame, player] * turn + corner),
            *(scenes.velocities[frame, player] * turn),
        )
        for axis, value in zip(("x", "y", "vx", "vy"), state, strict=True):
            row[f"{axis}_{'att' if at < 5 else 'def'}{at % 5}"] = value
    return pd.DataFrame([row])


def _basketball() -> None:
    match = prepare(simulate("basketball", 120), "basketball", Options(), Quality())
    scenes = match.frames[match.frames.holder >= 0][:BATCH].scenes(match.info.players)
    _beside_ppcf("basketball", [scenes], {})
    model, frames = _peer_bimos(), np.linspace(50, len(scenes.ball) - 1, PEER_FRAMES).astype(int)
    began = time.perf_counter()
    for frame in frames:
        model(_peer_row(scenes, frame))
    theirs = (time.perf_counter() - began) / PEER_FRAMES
    ours = _each("bimos", [scenes], SPORTS["basketball"], PEER_COURT)
    report("openstarlab-spaceeval BIMOS, simulated basketball", f"{theirs:.1f} s a frame")
    figure = f"{ours * 1e6:.0f} µs a frame, {theirs / ours:,.0f}×"
    report("basketball BIMOS on its 28 × 15 grid, one core", figure, "20,000×")


def _through_http() -> None:
    tracking, events = data.whole_match()
    with service() as running:
        client = running.client
        match_id = client.wait(client.upload("soccer", [tracking], [events]))["match_id"]
        began = time.perf_counter()
        result = client.wait(client.run("maps", match_id=match_id, model="bimos", frames="all"))
        total = time.perf_counter() - began
    each = total / result["frames"]
    figure = f"{each * 1e6:.1f} µs a frame, {peer.ppcf_seconds() / each:,.0f}× the peer's PPCF"
    report(f"compute and store {result['frames']:,} BIMOS maps, {total:.1f} s", figure, "2,000×")


def _soccer() -> None:
    match = data.koeln()
    frames = match.frames[match.frames.playable(match.info.players)][::5]
    starts = range(0, len(frames), BATCH)
    batches = [frames[at : at + BATCH].scenes(match.info.players) for at in starts]
    _beside_ppcf("soccer", batches, {"obso": "1.3×", "bimos": "6×"})


def main() -> None:
    _soccer()
    _basketball()
    _through_http()
