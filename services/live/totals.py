"""A stream's totals so far: over live play, with each frame weighted by its time."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import orjson

from models.domain.match import Player
from models.domain.scenes import Maps, Scenes
from models.domain.types import TEAMS, Flags, Floats, Ints, Times
from models.kernels.jit import kernel

_SECONDS = 0  # In a row of sums, a column for each model follows this one.


@kernel
def _add(
    sums: Times,
    peaks: Times,
    seconds: Times,
    possession: Ints,
    attacking: Flags,
    values: Floats,
    shares: Floats,
) -> None:
    """`values` are models × frames, and `shares` are models × frames × players."""
    for frame in range(len(seconds)):
        team, weight = possession[frame], seconds[frame]
        if not weight:
            continue
        sums[team, _SECONDS] += weight
        for model in range(len(values)):
            sums[team, 1 + model] += weight * values[model, frame]
            peaks[team, model] = max(peaks[team, model], values[model, frame])
        for player in range(attacking.shape[1]):
            if attacking[frame, player]:
                sums[2 + player, _SECONDS] += weight
                for model in range(len(values)):
                    sums[2 + player, 1 + model] += weight * shares[model, frame, player]


@dataclass(frozen=True)
class RunningTotals:
    """A value never changes, so it can be stored or sent while later frames are added."""

    models: list[str]
    players: list[list[str]]  # Each is an id and a team.
    sums: Times  # It has a row for each team, and then for each player.
    peaks: Times  # teams × models

    @classmethod
    def empty(cls, models: list[str]) -> Self:
        return cls(models, [], np.zeros((2, 1 + len(models))), np.zeros((2, len(models))))

    @classmethod
    def loads(cls, text: str) -> Self:
        kept = orjson.loads(text)
        return cls(kept["models"], kept["players"], np.array(kept["sums"]), np.array(kept["peaks"]))

    def dumps(self) -> str:
        return orjson.dumps(self, option=orjson.OPT_SERIALIZE_NUMPY).decode()

    def for_players(self, players: list[Player]) -> Self:
        """Put these players first, in their order. Any others keep their totals too."""
        known = {own[0]: row for own, row in zip(self.players, self.sums[2:], strict=True)}
        order: list[list[str]] = [[player.id, player.team] for player in players]
        order += [own for own in self.players if own not in order]
        rows = [known.get(own[0], np.zeros(1 + len(self.models))) for own in order]
        return replace(self, players=order, sums=np.array([*self.sums[:2], *rows]))

    def plus(self, scenes: Scenes, possession: Ints, seconds: Times, maps: list[Maps]) -> Self:
        sums, peaks = self.sums.copy(), self.peaks.copy()
        shape = (len(maps), *scenes.attacking.shape)
        values = np.array([own.team_value for own in maps], np.float32).reshape(shape[:2])
        shares = np.array([own.share for own in maps], np.float32).reshape(shape)
        _add(sums, peaks, seconds, possession, scenes.attacking & scenes.present, values, shares)
        return type(self)(self.models, self.players, sums, peaks)

    def _by_model(self, row: list[float], peaks: list[float] | None = None) -> dict[str, Any]:
        seconds, *sums = row
        return {
            model: {"sum": total, "mean": total / seconds if seconds else None}
            | ({"max": peaks[at] if seconds else None} if peaks else {})
            for at, (model, total) in enumerate(zip(self.models, sums, strict=True))
        }

    def shown(self) -> dict[str, Any]:
        rows = self.sums.tolist()
        teams = zip(TEAMS, rows, self.peaks.tolist(), strict=False)
        return {
            "teams": [
                {
                    "team": team,
                    "seconds": round(row[0], 3),
                    "team_value": self._by_model(row, peaks),
                }
                for team, row, peaks in teams
            ],
            "players": [
                {"id": own, "team": team, "seconds": round(row[0], 3), "share": self._by_model(row)}
                for (own, team), row in zip(self.players, rows[2:], strict=True)
            ],
        }
