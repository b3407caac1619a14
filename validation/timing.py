"""Run detection and Figures 3 to 5 of the space paper, on UFATrack (OpenSTARLab, CC BY 4.0).

python -m validation.timing FOLDER [--images docs/images]
"""

import argparse
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from models.domain.match import Match
from models.domain.params import Detection
from models.domain.pitch import Grid
from models.space.map_setup import MapSetup
from models.sports import SPORTS
from models.timing.high_control import Possession, Thresholds, measure
from models.timing.match_runs import match_runs
from models.timing.setup import TimingSetup
from models.timing.valued_runs import NamedRun, ValuedRun
from testkit.datasets.ufatrack import Span, covered, marked_runs, possession_files, read_ufatrack

ULTIMATE = SPORTS["ultimate"]
MAP = MapSetup(
    sport="ultimate",
    model="wuppcf",
    pitch=ULTIMATE.pitch,
    grid=Grid.over(ULTIMATE.pitch, ULTIMATE.grid),
    params=ULTIMATE.params,
)
# This file ends 8 m short of the end zone, but the published score needs it to be a goal.
UNSEEN_GOAL = 6
REAL, DELAYED = 0.371, 0.544  # V_scenario in the paper's Figure 5


def setup(**choices: Any) -> TimingSetup:
    fields = {name: getattr(MAP, name) for name in ("sport", "model", "pitch", "params")}
    return TimingSetup(
        **fields | {"detection": ULTIMATE.detection, "defenders": "frozen"} | choices
    )


def valued(match: Match, marked: Sequence[Span] = (), **choices: Any) -> list[ValuedRun]:
    named = [NamedRun(**run._asdict()) for run in marked]
    return match_runs(match, setup(**choices), named).valued


def teams(match: Match, possessions: list[Possession]) -> dict[int, str]:
    """By period. The teams change ends after each goal, and Salt Lake won the quarter."""
    goals = {one.period for one in possessions if one.outcome == "goal"} | {UNSEEN_GOAL}
    side = {
        one.period: (one.home_direction == "+x") ^ (sum(g < one.period for g in goals) % 2 == 1)
        for one in match.info.periods
    }
    score = [sum(side[goal] == each for goal in goals) for each in (False, True)]
    print(f"score implied by the directions and goals: {min(score)}–{max(score)} (published: 4–9)")
    return {period: "SLC" if score[own] == max(score) else "OAK" for period, own in side.items()}


def _detection(match: Match, marked: list[Span]) -> None:
    for name, rules in (
        ("default", SPORTS["ultimate"].detection),
        ("speed 3, no peak_speed", Detection(speed=3, peak_speed=0)),
    ):
        runs = [Span(r.player, r.period, r.start, r.end) for r in valued(match, detection=rules)]
        shares = np.array([covered(one, runs) for one in marked])
        print(
            f"detection, {name}: {len(runs)} runs; of {len(marked)} marked, {(shares > 0).sum()} "
            f"are overlapped and {(shares >= 0.5).sum()} by half or more"
        )
        # The same test against the wrong moments shows how much overlap comes by chance.
        later = [
            one._replace(start=one.start + by, end=one.end + by) for one in marked for by in (-8, 8)
        ]
        ends = {one.period: one.end for one in match.info.periods}
        inside = [one for one in later if one.start >= 0 and one.end <= ends[one.period]]
        chance = np.mean([covered(one, runs) > 0 for one in inside])
        print(f"  marks moved by 8 s: {chance:.0%} overlapped")


def _teams(name: str, runs: list[ValuedRun], team_of: dict[int, str]) -> None:
    from scipy.stats import mannwhitneyu

    for field in ("peak_v_frame", "v_timing"):
        samples = [
            [getattr(run, field) for run in runs if team_of[run.period] == team]
            for team in ("SLC", "OAK")
        ]
        quartiles = [np.quantile(one, [0.25, 0.5, 0.75]).round(2).tolist() for one in samples]
        print(
            f"{name}, {field}: SLC {len(samples[0])} runs {quartiles[0]}, OAK {len(samples[1])} "
            f"runs {quartiles[1]}, Mann-Whitney p = {mannwhitneyu(*samples).pvalue:.2f}"
        )


def _high_control(name: str, possessions: list[Possession], step: int = 1) -> None:
    peaks = [(one, max(filter(None, one.ratios[::step]))) for one in possessions]
    for level, own in (
        ("above 0.4", [one for one, peak in peaks if peak > 0.4]),
        ("never above 0.3", [one for one, peak in peaks if peak <= 0.3]),
    ):
        endings = ", ".join(f"{one.period} {one.outcome}" for one in own)
        print(f"{name}, {level}: {len(own)} ({endings})")


def _readings(by_frame: list[Possession]) -> None:
    """How the counts depend on what is taken as a possession's peak."""
    ratios = [np.array(one.ratios, float) for one in by_frame]

    def counts(curves: Iterable[Any]) -> tuple[int, int]:
        peaks = np.array([np.nanmax(curve) for curve in curves])
        return int((peaks > 0.4).sum()), int((peaks <= 0.3).sum())

    for ticks in (1, 10, 20, 50):
        means = ([np.nanmean(r[at : at + ticks]) for at in range(0, len(r), ticks)] for r in ratios)
        print(f"means of {ticks / 10} s, above 0.4 and never above 0.3: {counts(means)}")
    sampled = Counter(counts(r[first::50] for r in ratios) for first in range(50))
    print(f"a frame every 5 s, by the 50 choices of the first: {sorted(sampled.items())}")


def gain(run: ValuedRun, shift: float) -> float:
    return next((one.value for one in run.v_scenario if one.shift == shift), np.nan) - run.v_real


def _shifts(name: str, runs: list[ValuedRun]) -> None:
    gains, best = np.array([gain(run, 1) for run in runs]), np.array([r.best_shift for r in runs])
    print(
        f"{name}: mean V_scenario {np.mean([run.v_real for run in runs]):.3f}, mean lost "
        f"{np.mean([run.lost for run in runs]):.3f}; best shift 0 in {(best == 0).sum()} and ±1 s "
        f"in {(abs(best) == 1).sum()} of {len(runs)}; a 1 s delay gains 0.173 or more in "
        f"{(gains >= DELAYED - REAL).sum()} of {(~np.isnan(gains)).sum()}, "
        f"median {np.nanmedian(gains):+.3f}; {dict(Counter(run.verdict for run in runs))}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds 2_1.csv to 2_20.csv, gzipped or not")
    parser.add_argument("--images", type=Path, help="where to draw the figures")
    arguments = parser.parse_args()
    files = possession_files(arguments.folder)
    match, marked = read_ufatrack(files), marked_runs(files)
    possessions = measure(match, MAP, Thresholds())
    team_of = teams(match, possessions)
    _detection(match, marked)

    detected, as_authors = valued(match), valued(match, marked, defenders="nearest")
    _teams("detected runs", detected, team_of)
    _teams("marked runs, defender shifted", as_authors, team_of)
    _high_control("5 s means", possessions)
    by_frame = measure(match, MAP, Thresholds(bin_seconds=0.1))
    _high_control("a frame every 5 s", by_frame, 50)
    _readings(by_frame)
    _shifts("detected runs", detected)
    _shifts("detected runs, defenders reply", valued(match, defenders="reply"))
    _shifts("marked runs, defenders reply", valued(match, marked, defenders="reply"))
    _shifts("marked runs", valued(match, marked))
    _shifts("marked runs, defender shifted", as_authors)
    # The paper does not say which run it shows, so take the one most like it.
    gaps = [np.hypot(r.v_real - REAL, r.v_real + gain(r, 1) - DELAYED) for r in as_authors]
    case = as_authors[int(np.nanargmin(gaps))]
    print(
        f"nearest to the paper's case: {case.player}, file {case.period}, {case.start} s: "
        f"{case.v_real:.3f} to {case.v_real + gain(case, 1):.3f}, best shift {case.best_shift} s"
    )
    if arguments.images:
        from validation import timing_figures as draw

        draw.distributions(detected, as_authors, team_of, arguments.images / "timing-teams.png")
        draw.ratios(possessions, team_of, arguments.images / "timing-high-control.png")
        draw.case(
            match, setup(defenders="nearest"), MAP, case, arguments.images / "timing-case.png"
        )


if __name__ == "__main__":
    main()
