"""Whether the top moments hold the shots, and whether a failed pass's target is inferred rightly.

python -m validation.moments KOELN_FOLDER [WORLD_CUP_FOLDER]
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from models.analysis.analyse import Analysis
from models.analysis.passes import picked
from models.calibration import attempts
from models.domain.actions import is_pass
from models.domain.match import Match
from models.space.pass_options import pass_options
from models.sports import SPORTS
from models.timing.match_runs import match_runs
from testkit.datasets import koeln
from validation.datasets import world_cup

TOP = 10


def _analysis(match: Match) -> Analysis:
    return Analysis(match, SPORTS[match.info.sport].params, lambda own: match_runs(own).table())


def _ranked(match: Match) -> pl.DataFrame:
    moments = _analysis(match).table("moments").sort("threat", descending=True)
    return moments.with_row_index("rank", 1).with_columns(shot=pl.col("shot_time").is_not_null())


def _targets_found(match: Match, flown: float) -> tuple[int, float]:
    """Cut each completed pass off after that share of its flight, as if it were intercepted."""
    arrived = match.events.filter(is_pass, outcome="success").drop_nulls(["to", "end_frame"])
    flight = pl.col("end_frame") - pl.col("start_frame")
    cut = arrived.with_columns(
        to=pl.lit(None, pl.String),
        outcome=pl.lit("fail"),
        end_frame=pl.col("start_frame") + (flight * flown).ceil().cast(pl.Int32),
    )
    passes = _analysis(replace(match, events=cut)).table("passes").join(arrived, "id")
    return len(passes), passes["receiver"].eq_missing(passes["to"]).mean()


def _median_best(match: Match) -> str:
    sport = SPORTS[match.info.sport]
    scenes = attempts.passes(match, sport).scenes
    options = pass_options(scenes, sport, sport.params)
    lengths = np.linalg.norm(options.target - scenes.ball[:, None], axis=2)
    length, completion, selection = (
        np.nanmedian(picked(own, options.best))
        for own in (lengths, options.completion, options.selection)
    )
    return f"{length:.0f} m long, arrives {completion:.0%} and is picked {selection:.0%}"


def main(koeln_folder: Path, world_cup_folder: Path | None = None) -> None:
    match = koeln.match(koeln_folder)
    moments = _ranked(match)
    print(f"Köln: of {len(moments)} moments, shots rank", moments.filter("shot")["rank"].to_list())
    passes = _analysis(match).table("passes")
    print(f"Köln: {passes['passed_over'].sum()} of {passes['passed_over'].count()} are passed over")
    print("Köln: the median best option is", _median_best(match))
    for flown in (0.25, 0.5, 0.75):
        count, right = _targets_found(match, flown)
        print(f"Köln: {right:.0%} of {count} targets are found after {flown:.0%} of the flight")
    if world_cup_folder:
        moments = pl.concat(map(_ranked, world_cup.matches(world_cup_folder)))
        top, goals = moments.filter(pl.col("rank") <= TOP), moments.filter(outcome="goal")
        print(
            f"World Cup: {len(moments):,} attacks, {moments['shot'].mean():.0%} with a shot; "
            f"{top['shot'].mean():.0%} of each match's top {TOP} have one, and they hold "
            f"{len(top.filter(outcome='goal'))} of {len(goals)} goals"
        )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
