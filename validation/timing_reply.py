"""How well the defenders' reply is predicted, and the fit of its starting weights.

python -m validation.timing_reply SHARED/data [--nba FOLDER] [--write]

`--write` refits the weights that ship: soccer's on Köln against Bayern (DFL; Bassek et al. 2025,
CC BY 4.0) and Ultimate's on UFATrack (OpenSTARLab, CC BY 4.0). The NBA's clips only validate.
"""

import argparse
import json
from pathlib import Path

import numpy as np

from models.domain.types import Floats
from models.motion import reply
from models.motion.reply import HISTORY, STEP, STEPS, Plays
from models.sports import SPORTS
from models.timing import replies
from models.timing.ticks import RATE
from testkit.accuracy.reply_trials import cross_validated, errors
from testkit.datasets import koeln
from testkit.datasets.ufatrack import possession_files, read_ufatrack

FOOT = 0.3048  # m
NBA_STEP = 0.12  # s


def _report(name: str, found: Floats, unit: float) -> None:
    ours, steady = found.mean(1) * unit
    print(f"{name}: {ours:.2f} m, {ours / steady:.1%} of constant velocity's {steady:.2f} m")


def _nba_plays(clips: list[Path]) -> Plays:
    """The attack is the team that is more often nearest the ball, and it ends at its basket."""
    sport = SPORTS["basketball"]
    unit = reply.scale(sport)
    found = []
    for clip in clips:
        tracks = (np.loadtxt(clip, usecols=(2, 3)).reshape(-1, 11, 2) - [47, 25]) * FOOT / unit
        nearest = np.linalg.norm(tracks[:, 1:] - tracks[:, :1], axis=2).argmin(1)
        if (nearest >= 5).mean() > 0.5:
            tracks = tracks[:, [0, *range(6, 11), *range(1, 6)]]
        tracks *= np.sign(tracks[-1, 0, 0])
        last = int((len(tracks) - 1) * NBA_STEP * RATE)
        for origin in range(-HISTORY[0], last - STEPS * STEP, STEP):
            at = (origin + reply.sample_ticks(STEPS)) / RATE / NBA_STEP
            before = np.minimum(at.astype(int), len(tracks) - 2)
            share = (at - before)[:, None, None]
            found.append(tracks[before] * (1 - share) + tracks[before + 1] * share)
    parts = np.split(np.array(found, np.float32).transpose(1, 3, 2, 0), [1, 6], 2)
    ball, attackers, defenders = map(np.ascontiguousarray, parts)
    everyone = np.ones((5, len(found)), np.bool_)
    goal = np.full(len(found), (sport.pitch.length / 2 - sport.goal.inset) / unit, np.float32)
    return Plays(defenders, attackers, ball, everyone, everyone, goal)


def _nba(folder: Path) -> None:
    """Learn from as many plays as a match gives, and test on other games."""
    clips = sorted(folder.glob("score/*/*.txt"))
    games = sorted({clip.name.split("_")[2] for clip in clips})
    held = set(games[::4])
    test = _nba_plays([clip for clip in clips if clip.name.split("_")[2] in held])
    train = _nba_plays([clip for clip in clips if clip.name.split("_")[2] not in held][::20])
    train = train.take(np.arange(len(train.goal))[: replies.MOST_PLAYS])
    start = replies.starting_weights("basketball")
    unit = reply.scale(SPORTS["basketball"])
    _report("NBA, soccer's weights", errors(test, test.defending, start), unit)
    name = f"NBA, {len(test.goal)} plays of {len(held)} games, after {len(train.goal)} of others"
    _report(name, errors(test, test.defending, reply.fit(train, train.defending, start)), unit)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds soccer/ and ultimate/")
    parser.add_argument("--nba", type=Path, help="holds score/train and score/test")
    parser.add_argument("--write", action="store_true", help="replace the starting weights")
    arguments = parser.parse_args()
    fitted = {}
    for match in (
        koeln.match(arguments.data / "soccer/koeln-bayern-20min"),
        read_ufatrack(possession_files(arguments.data / "ultimate/ufatrack")),
    ):
        sport = SPORTS[match.info.sport].on(match.info.pitch)
        found, weights = cross_validated(match)
        _report(sport.name, found, reply.scale(sport))
        fitted[sport.name] = weights.astype(float).round(5).tolist()
    if arguments.write:
        Path(str(replies.STARTING_WEIGHTS)).write_text(json.dumps(fitted) + "\n")
    if arguments.nba:
        _nba(arguments.nba)


if __name__ == "__main__":
    main()
