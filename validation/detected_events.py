"""Detected events against the providers' own: python -m validation.detected_events FOLDER

FOLDER holds koeln-bayern-20min and metrica-epts-84s. The detector's thresholds were chosen on the
first ten minutes of Köln alone.
"""

import sys
from pathlib import Path

import polars as pl

from models.domain.actions import action_is, failed, is_pass, is_restart
from testkit.accuracy.event_matching import agreement
from testkit.accuracy.withheld_events import parts


def main(folder: Path) -> None:
    print("| Data | Passes | Precision | Recall | F1 | Same outcome | Shots | Restarts |")
    for name, logged, found, late in parts(folder):
        passes, shots, restarts = (
            agreement(logged.filter(kind), found.filter(kind), late)
            for kind in (is_pass, action_is("shot"), is_restart)
        )
        same = passes.pairs.select(failed == pl.col("outcome_found").ne_missing("success"))
        scores = " | ".join(f"{x:.3f}" for x in (passes.precision, passes.recall, passes.f1))
        others = " | ".join(
            f"{len(own.pairs)} of {own.logged}, and {own.detected - len(own.pairs)} more"
            for own in (shots, restarts)
        )
        print(f"| {name} | {passes.logged} | {scores} | {same.mean().item():.0%} | {others} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
