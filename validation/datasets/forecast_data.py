"""The real play on which forecasters are trained and judged."""

import json
from functools import cache
from itertools import groupby
from pathlib import Path

import numpy as np

from models.domain.lines import FOOT
from models.forecast import play
from models.forecast.play import RATE, CausalPlay
from testkit.datasets import koeln
from testkit.datasets.koeln import unzipped
from testkit.reading import read

_COURT = np.array([94, 50]) * FOOT
_STEP = 0.12  # s between the NBA clips' frames
_TEAMS = np.arange(10).reshape(2, 5)


def _clip(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Gives the ball and both teams at 10 Hz, with the scorers first and attacking +x."""
    rows = np.loadtxt(path, usecols=(2, 3)).reshape(-1, 11, 2) * FOOT - _COURT / 2
    rows = (rows * np.sign(rows[-1, 0, 0])).astype(np.float32)
    ball, players = np.ascontiguousarray(rows[:, 0]), np.ascontiguousarray(rows[:, 1:])
    nearest = np.linalg.norm(players - ball[:, None], axis=2).argmin(1)
    order = _TEAMS if (nearest < 5).mean() >= 0.5 else _TEAMS[::-1].copy()
    time = np.arange(len(rows)) * _STEP
    ticks = np.arange(3, int(time[-1] * RATE) + 1) / RATE  # Earlier ones would have no players.
    return play.resample(time, ball, players, order, ticks)[:2]


def nba(folder: Path) -> CausalPlay:
    """Reads SocialVAE's scoring plays, with each game as a match and each clip as a spell."""

    def game(path: Path) -> str:
        return path.name.split("_")[2]

    games = []
    paths = sorted(folder.glob("score/*/*.txt"), key=lambda path: (game(path), path.name))
    for _, own in groupby(paths, game):
        clips = []
        for ball, positions in map(_clip, own):
            half = np.full((len(ball), 2), _COURT / 2, np.float32)
            clips.append(CausalPlay.of_attack("basketball", ball, positions, half, len(ball)))
        games.append(play.join(clips))
    return play.join(games)


@cache
def load(data: Path, name: str) -> CausalPlay:
    if name == "nba":
        return nba(data)
    if name == "koeln":
        return play.from_match(koeln.match(data / "soccer/koeln-bayern-20min"))
    if name == "metrica":
        folder = data / "soccer/metrica-epts-84s"
        tracking, meta = unzipped(folder, "tracking.*"), unzipped(folder, "metadata.*")
        return play.from_match(read(tracking, meta=meta, provider="metrica_epts"))
    if name == "ufatrack":
        files = unzipped(data / "ultimate/ufatrack", "*.csv.gz")
        return play.from_match(read(files, sport="ultimate", provider="ufatrack"))
    matches = [
        read(
            unzipped(folder, "tracking.*"),
            unzipped(folder, "events.*"),
            **json.loads((folder / "options.json").read_text()),
        )
        for folder in sorted((data / "soccer/aleague-ball").glob("[0-9]*"))
    ]
    return play.join([play.from_match(match) for match in matches])
