"""Refits the soccer forecasters that ship with offball.

    python -m validation.refit.forecast DATA

One learns every player from Köln against Bayern (DFL; Bassek et al. 2025, CC BY 4.0), and is tested
on Metrica Sports' clip (MIT). The other learns the ball alone from seven A-League matches
(SkillCorner, MIT).
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from models.forecast import windows
from models.forecast.settings import TrainingSchedule, candidate_groups
from models.forecast.windows import InputKind, Split
from services.analyses.forecast.forecaster_files import (
    SHIPPED,
    ForecasterDescription,
    outcome,
    to_bytes,
)
from validation.datasets.forecast_data import load
from validation.forecast_runs import trained

HORIZON = 32


def _refit(forecaster_id: str, name: str, split: Split, inputs: InputKind) -> None:
    (group,) = candidate_groups(["default"], [inputs], None)
    fields, weights = outcome(trained(split, group, TrainingSchedule(max_epochs=12)), [])
    description = ForecasterDescription(
        forecaster_id=forecaster_id, name=name, simulated=False, ball="tracked", **fields
    )
    (SHIPPED / f"{forecaster_id}.safetensors").write_bytes(
        to_bytes(description.model_dump_json(), weights)
    )
    print(forecaster_id, description.test)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    koeln, metrica, aleague = (
        windows.examples(load(data, name), HORIZON) for name in ("koeln", "metrica", "aleague")
    )
    blocks = windows.split(koeln)
    train = replace(koeln, moments=np.union1d(blocks.train.moments, blocks.test.moments))
    split = Split("match", train, blocks.validation, metrica)
    _refit("soccer", "Köln against Bayern (DFL, CC BY 4.0)", split, "multivariate")
    _refit("soccer-ball", "A-League (SkillCorner, MIT)", windows.split(aleague), "univariate")


if __name__ == "__main__":
    main()
