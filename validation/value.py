"""OBSO, BIMOS and the pass model on real shots and passes. Each option adds a section.

python -m validation.value [--world-cup FOLDER] [--nba FOLDER] [--koeln FOLDER]
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

from models.calibration import attempts
from models.calibration.calibrate import Calibration, Sample, calibrate, paces, seconds_at_speeds
from models.calibration.evaluation import Fits, Skills, joined, skills
from models.calibration.fitting import OF_PASS, SHARED
from models.calibration.team_form import correlations, measure, pearson
from models.domain.pitch import Grid, cell_centres
from models.domain.scenes import Scenes
from models.domain.sport import Sport
from models.space.model import CONTROLS
from models.space.pbcf import pbcf
from models.sports import SPORTS
from testkit import koeln
from testkit.flight_reference import stepped_pbcf
from validation import nba, world_cup

SOCCER, BASKETBALL = SPORTS["soccer"], SPORTS["basketball"]
CHECKED_SCENES = 20


def _defaults(sport: Sport) -> Fits:
    return dict.fromkeys(CONTROLS, sport.params)


def _show(title: str, found: Skills) -> None:
    print(f"{title}: {found.successes:,} of {found.attempts:,}")
    for name, own in found.models.items():
        print(f"  {name:<16} log-loss {own.log_loss:.4f}  AUC {own.auc:.4f}  mean {own.mean:.3f}")


def _show_table(title: str, table: dict[str, dict[str, float | None]]) -> None:
    print(f"{title}; the columns are in the rows' order")
    for name, row in table.items():
        print(f"  {name:<16}", *(f"{r:5.2f}" for r in row.values()))


def _show_fit(title: str, fit: Calibration) -> None:
    for part, held_out in (("passes", fit.passes), ("shots", fit.shots)):
        if held_out:
            _show(f"{title}, {part}, defaults", held_out.before)
            _show(f"{title}, {part}, held out by {held_out.split}", held_out.after)
    for control, params in fit.fits.items():
        print(f"  {control}:", params.model_dump(include={*SHARED, *OF_PASS}), flush=True)


def _pbcf_error(title: str, scenes: Scenes, sport: Sport) -> None:
    """The kernel against a path of its own for each point."""
    points = cell_centres(Grid.over(sport.pitch, sport.grid))
    errors = []
    for frame in np.linspace(0, len(scenes.ball) - 1, CHECKED_SCENES).astype(int):
        one = scenes[frame : frame + 1]
        exact = stepped_pbcf(one, points.astype(float), sport, sport.params)
        values = pbcf(one, points, sport, sport.params).values[0]
        errors.append(np.abs(values - exact[one.attacking[0]].sum(0)))
    over = np.mean(np.array(errors) > 0.02)
    print(
        f"{title}: PBCF error {np.mean(errors):.4f}, most {np.max(errors):.3f}, {over:.2%} > 0.02"
    )


def _world_cup(folder: Path) -> None:
    seasons, measured, samples = defaultdict(list), [], []
    for match in world_cup.matches(folder):
        measured.append(one := measure(match, SOCCER, _defaults(SOCCER)))
        samples.append(
            Sample(SOCCER, attempts.passes(match, SOCCER), attempts.shots(match, SOCCER))
        )
        for team, club in match.info.teams.items():
            seasons[club.name].append(one.teams[team])
    table = correlations(list(seasons.values()))
    _show_table(f"Table 3, {table.pairs} pairs", table.pearson)
    # Not a forecast: a team's middle matches are in both of its means.
    rows = [np.array([[*dict(one).values()] for one in own]) for own in seasons.values()]
    means = (np.array([own[part].mean(0) for own in rows]) for part in (np.s_[:-1], np.s_[1:]))
    _show_table("The same, with each team's pairs averaged first", pearson(*means))
    goals = np.concatenate([one.goals for one in measured])
    _show("World Cup, shots", skills(joined([one.shots for one in measured]), goals))
    theirs = world_cup.statsbomb_xg(folder)
    _show("StatsBomb", skills({"xg": theirs["chance"].to_numpy()}, theirs["goal"].to_numpy()))
    _show_fit("World Cup", calibrate(samples, _defaults(SOCCER)))


def _nba(folder: Path) -> None:
    games = nba.passes(folder)
    samples = [Sample(BASKETBALL, game, game[:0]) for game in games]
    _show_fit("NBA", calibrate(samples, _defaults(BASKETBALL), ("passes",)))
    _pbcf_error("NBA", attempts.pooled(games).scenes, BASKETBALL)


def _koeln(folder: Path) -> None:
    match = koeln.match(folder)
    own = {
        match.info.players[at].id: pace for at, (_, pace) in paces(seconds_at_speeds(match)).items()
    }
    passes = attempts.passes(match, SOCCER)
    for title, pace in (("Köln", own), ("Köln with one top speed", {})):
        sample = Sample(SOCCER, passes, passes[:0], pace)
        _show_fit(title, calibrate([sample], _defaults(SOCCER), ("passes",)))
    _pbcf_error("Köln", passes.scenes, SOCCER)


def main() -> None:
    parser, sections = argparse.ArgumentParser(description=__doc__), {}
    for section in (_world_cup, _nba, _koeln):
        option = parser.add_argument(f"-{section.__name__}".replace("_", "-"), type=Path)
        sections[option.dest] = section
    for name, folder in vars(parser.parse_args()).items():
        if folder:
            sections[name](folder)


if __name__ == "__main__":
    main()
