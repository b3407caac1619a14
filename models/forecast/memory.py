"""Keeps a training within its memory, in the tracking it holds and the networks it trains."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from models.domain.match import MatchInfo
from models.domain.types import InputError
from models.forecast.play import RATE, CausalPlay, squads
from models.forecast.settings import Candidate

TRACKING_BYTES = 2 * 10**9
NETWORK_BYTES = 3 * 10**9
# A weight has a gradient, two moments and its best value, and a checkpoint copies most of those.
BYTES_PER_WEIGHT = 64
_BYTES_PER_PLAYER = 9  # Each tick has two coordinates and a flag.
_OTHER_BYTES_PER_TICK = 48
_GOLDEN_RATIO = (5**0.5 - 1) / 2  # Its multiples spread evenly between 0 and 1.


def tracking_share(matches: Sequence[MatchInfo]) -> float:
    """Gives the share of each match that can be held in memory, which is at most 1."""
    ticks = sum(match.frames / (match.frame_rate or RATE) * RATE for match in matches)
    places = max(squads(match.players).size for match in matches)
    needed = ticks * (places * _BYTES_PER_PLAYER + _OTHER_BYTES_PER_TICK)
    return min(1, TRACKING_BYTES / max(needed, 1))


def excerpt(play: CausalPlay, share: float, number: int) -> CausalPlay:
    """Copies one unbroken share of a match. Where it begins differs with the match's `number`."""
    if share >= 1:
        return play
    length = max(1, int(share * len(play.time)))
    first = int((number + 1) * _GOLDEN_RATIO % 1 * (len(play.time) - length))
    fields = {name: getattr(play, name) for name in CausalPlay.__dataclass_fields__}
    kept: dict[str, Any] = {
        name: array[first : first + length].copy()
        for name, array in fields.items()
        if isinstance(array, np.ndarray)
    }
    # No window may look back past the cut.
    for name in ("age", "settled_age"):
        kept[name] = np.minimum(kept[name], np.arange(1, length + 1, dtype=kept[name].dtype))
    return replace(play, **kept)


def most_weights(candidate: Candidate, horizon: int) -> int:
    """Gives a little more than the count of a network's weights, without loading torch."""
    if candidate.settings is None:
        return 0
    if candidate.architecture == "dlinear":
        return 3 * horizon**2
    width = candidate.settings.width
    layers = candidate.settings.layers
    squares = 52 * (min(layers, 3) + 1) if candidate.architecture == "crossformer" else 8 * layers
    return (squares + 12) * width**2 + 5 * horizon * width + 100_000


def check_networks(groups: Sequence[Sequence[Candidate]], horizon: int) -> None:
    """Refuses a search that cannot fit, since a group's candidates are trained side by side."""
    for group in groups:
        needed = BYTES_PER_WEIGHT * sum(most_weights(candidate, horizon) for candidate in group)
        if needed > NETWORK_BYTES:
            raise InputError(
                f"search: {len(group)} candidates of {group[0].architecture} would take about "
                f"{needed / 1e9:.1f} GB, and the limit is {NETWORK_BYTES / 1e9:g} GB; "
                "ask for fewer `candidates`, or smaller `widths` or `layers`"
            )
