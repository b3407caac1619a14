"""How well off-camera players are estimated, with simulated cameras on real tracking.

    python -m validation.motion [NBA_FOLDER]

NBA_FOLDER has SocialVAE's clips of scoring plays, one a file.
"""

import sys
from pathlib import Path

import kloppy
import numpy as np
import polars as pl

from models.domain.arrays import latest
from models.domain.match import period_slices
from models.domain.quality import Quality
from models.motion.causal_camera import CausalEstimator
from models.preparation.estimates import with_unseen_players
from models.sports import SPORTS
from services.analyses.maps.map_choice import MatchMapsChoice
from services.core.settings import Settings
from testkit.accuracy import cameras
from testkit.data import SHARED
from testkit.datasets import koeln, ufatrack
from testkit.reading import read
from validation.refit.motion import FITTED_UNTIL

CAMERAS = {
    "panning": cameras.panning(),
    "narrow": cameras.panning(12, 3),
    "boxed": cameras.boxed,
    "broadcast": cameras.broadcast,
}
NBA_CLIPS, NBA_STEP, FOOT = 300, 0.12, 0.3048


def nba(folder):
    """Make one match of the longest clips, with a period for each."""
    files = sorted(folder.glob("*.txt"), key=lambda file: (-file.stat().st_size, file.name))
    names = ["ball", *(f"{team}_{n}" for team in ("Home", "Away") for n in range(1, 6))]
    headers = [f"{name}_{axis}" for name in names for axis in "xy"]
    tables = []
    for period, file in enumerate(files[:NBA_CLIPS], 1):
        places = (np.loadtxt(file, usecols=(2, 3)) - (47, 25)) * FOOT
        table = pl.DataFrame(places.reshape(-1, len(headers)), headers, orient="row")
        tables.append(table.with_columns(Period=period, Time=pl.int_range(pl.len()) * NBA_STEP))
    return read(pl.concat(tables).write_csv(), sport="basketball")


def estimates(match, seen):
    """Give each method's positions, and the errors that ours expect."""
    filmed = cameras.filmed(match, seen)
    frames, info = filmed.frames, match.info
    ours = with_unseen_players(filmed, Quality()).frames
    found = {name: frames.positions.copy() for name in ("lines", "last seen", "causal")}
    expected = {"ours": ours.position_error, "causal": np.zeros(seen.shape)}
    for _, rows in period_slices(frames.period):
        own = frames[rows]
        estimator = CausalEstimator(SPORTS[info.sport].on(info.pitch), info.players)
        causal = estimator.advance(own.time, own.positions, own.ball)
        found["causal"][rows], expected["causal"][rows] = causal.positions, causal.error
        for player in np.flatnonzero(seen[rows].any(0)):
            track, known = own.positions[:, player], seen[rows, player]
            found["last seen"][rows, player] = track[latest(known)]
            for axis in range(2):
                line = np.interp(own.time, own.time[known], track[known, axis])
                found["lines"][rows, player, axis] = line
    return frames, ours, found | {"ours": ours.positions}, expected


def map_errors(match, rows, *versions):
    """Give, for each version of the frames, pitch control's mean error in a cell, and each
    outfield player's mean OBSO as a ratio to the full tracking's."""
    players = match.info.players
    params = SPORTS[match.info.sport].params
    outfield = [not player.keeper for player in players]

    def maps(model, frames):
        setup = MatchMapsChoice(model=model).for_match(match.info, params, Settings())
        return setup.compute(frames[rows].scenes(players))

    def mean_obso(frames):
        attacking = frames[rows].scenes(players).attacking
        shares = np.where(attacking, maps("obso", frames).share, np.nan)
        return np.ma.masked_invalid(shares).mean(0).filled(np.nan)[outfield]

    control = maps("ppcf", match.frames).values
    errors = [np.abs(maps("ppcf", frames).values - control).mean() for frames in versions]
    if match.info.sport == "ultimate":  # It has no score model.
        return errors, []
    return errors, [mean_obso(frames) / mean_obso(match.frames) for frames in versions]


def report(name, match, camera, judged):
    truth = match.frames
    seen = CAMERAS[camera](match) & truth.seen
    judged = judged & truth.in_play
    keepers = np.array([player.keeper for player in match.info.players])
    named = np.array([not player.anonymous for player in match.info.players])
    hidden = truth.seen & ~seen & judged[:, None] & (named | ~named.any())
    absent, ours, found, expected = estimates(match, seen)
    errors = {method: np.linalg.norm(at - truth.positions, axis=2) for method, at in found.items()}
    row = {"data": name, "camera": camera, "seen": f"{seen[judged].sum(1).mean():.1f}"}
    for method, baseline in (("ours", "lines"), ("causal", "last seen")):
        placed = hidden & ~np.isnan(errors[method])
        cells = placed & ~keepers
        row[baseline] = f"{errors[baseline][cells].mean():.2f}"
        row[method] = f"{errors[method][cells].mean():.2f}"
        row[f"{method} expects"] = f"{expected[method][cells].mean(dtype=float):.2f}"
        row[f"{method} places"] = f"{placed.sum() / hidden.sum():.0%}"
        if keepers.any():
            row[f"{method} keepers"] = f"{errors[method][placed & keepers].mean():.2f}"
    if not truth.estimated.any():
        row |= map_report(match, judged, absent, ours)
    print("; ".join(f"{key}: {value}" for key, value in row.items()), flush=True)


def map_report(match, judged, absent, ours):
    rows = np.flatnonzero(judged & absent.playable(match.info.players))[::5]
    control, obso = map_errors(match, rows, absent, ours)
    row = {"control, absent and ours": " and ".join(f"{error:.3f}" for error in control)}
    for label, ratios in zip(("absent", "ours"), obso, strict=False):
        row[f"OBSO, {label}"] = f"{np.nanmin(ratios):.2f} to {np.nanmax(ratios):.2f}"
    return row


def main():
    match = koeln.match(SHARED / "data/soccer/koeln-bayern-20min")
    fitted = match.frames.time < FITTED_UNTIL
    report("Köln, fitted part", match, "panning", fitted)
    report("Köln, all", match, "panning", fitted | ~fitted)
    for camera in CAMERAS:
        report("Köln, held out", match, camera, ~fitted)
    files = Path(kloppy.__file__).parent / "tests/files"
    tracking, meta = (files / f"skillcorner_{part}_data.json" for part in ("structured", "match"))
    real = read(tracking.read_bytes(), meta=meta.read_bytes(), provider="skillcorner")
    report("SkillCorner", real, "narrow", real.frames.playable(real.info.players))
    others = {
        "UFATrack": ufatrack.read_ufatrack(
            ufatrack.possession_files(SHARED / "data/ultimate/ufatrack")
        )
    }
    if len(sys.argv) > 1:
        others["NBA"] = nba(Path(sys.argv[1]))
    for name, match in others.items():
        for camera in ("panning", "boxed"):
            report(name, match, camera, np.ones(len(match.frames), bool))


if __name__ == "__main__":
    main()
