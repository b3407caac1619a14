"""Pass options beside accessible-space's completion, and threat beside PPCF, on real scenes."""

from functools import partial

import numpy as np

from benchmarks.support.harness import report, seconds
from models.domain.pitch import Grid, cell_centres
from models.space.pass_options import pass_options
from models.space.ppcf import ppcf
from models.space.threat import threat
from models.sports import SPORTS
from testkit.accuracy import accessible_space
from testkit.data import SHARED
from testkit.datasets import aleague

SOCCER = SPORTS["soccer"]


def main() -> None:
    scenes, table = aleague.scenes(SHARED / "data/soccer/aleague-scenes")
    scenes = scenes[table["receiver"].is_not_null().to_numpy()]
    receiver = table["receiver"].drop_nulls().to_numpy()
    for count in (1, 1000):
        ours = partial(pass_options, scenes[:count], SOCCER, SOCCER.params)
        targets = ours().target[np.arange(count), receiver[:count]]
        tables = accessible_space.tables(scenes[:count], targets)
        peer, own = seconds(partial(accessible_space.completion, *tables)), seconds(ours, 9)
        figure = f"{1e6 * own / count:.1f} µs each, {peer / own:.0f} times as fast"
        report(f"{count:,} scenes: ten options against the peer's one pass", figure, "100 times")
    given = scenes[:1000], cell_centres(Grid.over(SOCCER.pitch, SOCCER.grid)), SOCCER, SOCCER.params
    own, control = (seconds(partial(model, *given), 5) for model in (threat, ppcf))
    report("The threat map", f"{own / control:.1f} times PPCF's time")
