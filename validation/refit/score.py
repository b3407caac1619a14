"""Refits soccer's default score model to the Wyscout shots (Pappalardo et al. 2019, CC BY 4.0).

python -m validation.refit.score SHOTS_CSV
"""

import sys
from pathlib import Path

from models.sports import SPORTS
from testkit.datasets.wyscout import refit

if __name__ == "__main__":
    shown = {"kind", "intercept", "distance", "angle"}
    print("fitted ", refit(Path(sys.argv[1])).model_dump_json(include=shown))
    print("shipped", SPORTS["soccer"].params.score.model_dump_json(include=shown))
