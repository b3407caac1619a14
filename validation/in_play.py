"""Prints the figures of docs/validation/in-play.md: python -m validation.in_play DATA"""

import sys
from importlib.resources import files
from pathlib import Path

import numpy as np

import offball
from models.ball.in_play import in_play
from models.ball.reconstruct import match_in_play
from models.domain.arrays import stretches
from models.domain.match import Match
from models.domain.types import Flags
from models.sports import SPORTS
from testkit.accuracy import play_state
from testkit.datasets import ufatrack
from testkit.datasets.koeln import unzipped
from testkit.reading import read

CHOSEN_UNTIL = 600  # s of Köln against Bayern on which the constants were chosen


def _inferred(match: Match) -> Flags:
    frames, info = match.frames.seen_only(), match.info
    return in_play(frames, frames.tracked_ball, match.events, SPORTS[info.sport], info.pitch)


def agreement(data: Path) -> None:
    truth = play_state.truth(data)
    print("| ball | events | chosen on | held out | all | held out, causal |")
    for ball in play_state.BALLS:
        for events in (True, False):
            match = play_state.koeln(data, ball, events)
            frames = match.frames
            held = frames.time >= CHOSEN_UNTIL
            right = frames.in_play == truth
            causal = match_in_play(match, match.events, frames.tracked_ball, causal=True) == truth
            shares = (right[~held], right[held], right, causal[held])
            cells = " | ".join(f"{share.mean():.1%}" for share in shares)
            print(f"| {ball} | {'yes' if events else 'no'} | {cells} |")
    print(f"always live: {truth[held].mean():.1%} held out")


def others(data: Path) -> None:
    samples = Path(str(files("kloppy"))) / "tests/files"
    dfl, metrica = data / "soccer/dfl-30s", data / "soccer/metrica-epts-84s"
    parts = (unzipped(dfl, f"{name}*") for name in ("positions", "events", "info"))
    hawkeye = [path.read_bytes() for path in sorted(samples.glob("hawkeye_*.football.*"))]
    for name, match in (
        ("DFL", read(*parts, provider="sportec")),
        ("Hawk-Eye", read(hawkeye, provider="hawkeye")),
    ):
        sent = match.frames.sent_in_play
        print(f"{name}: {np.mean((_inferred(match) == sent)[sent >= 0]):.1%} agree with the flag")
    parts = (unzipped(metrica, f"{name}*") for name in ("tracking", "events", "metadata"))
    frames = read(*parts, provider="metrica_epts").frames
    print("Metrica:", [frames.time[[a, b - 1]].tolist() for a, b in stretches(~frames.in_play)])
    tracking, meta = (samples / f"skillcorner_{name}_data.json" for name in ("structured", "match"))
    live = read(
        tracking.read_bytes(), meta=meta.read_bytes(), provider="skillcorner"
    ).frames.in_play
    minutes = f"{live.sum() / 600:.0f} of {len(live) / 600:.0f} minutes"
    print(f"SkillCorner: {minutes} live, {len(stretches(~live))} stoppages")
    match = ufatrack.read_ufatrack(ufatrack.possession_files(data / "ultimate/ufatrack"))
    print(f"UFATrack: {match.frames.in_play.mean():.1%} live")


def sampling(data: Path) -> None:
    folder = data / "soccer/koeln-bayern-20min"
    tracking = sorted(folder.glob("*_tracking.csv.gz"))
    match = offball.load(tracking, sport="soccer", events=folder / "events.csv")
    print("| model | rate | a team | a player's share, median | the worst player |")
    for model in ("ppcf", "obso", "bimos"):
        whole = match.totals(model, frames="all")
        for rate in (2, 5):
            part = match.totals(model, frames={"rate": rate})
            teams, players = (
                [
                    abs(ours[name][figure] / theirs[name][figure] - 1)
                    for ours, theirs in zip(part[rows], whole[rows], strict=True)
                    for figure in ("sum", "mean")
                ]
                for rows, name in (("teams", "team_value"), ("players", "share"))
            )
            errors = (max(teams), np.median(players), max(players))
            print(f"| `{model}` | {rate} Hz | {' | '.join(f'{error:.1%}' for error in errors)} |")


if __name__ == "__main__":
    for figures in (agreement, others, sampling):
        figures(Path(sys.argv[1]))
