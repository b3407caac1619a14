"""A parameter set fitted to matches, with figures from attempts that each fit has not seen."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeVar

import numpy as np
from pydantic import BaseModel, Field

from models.calibration.attempts import Attempts, pooled
from models.calibration.evaluation import (
    Chances,
    Fits,
    Skills,
    control_at_shots,
    joined,
    pass_chances,
    shot_chances,
    skills,
    threat_chances,
)
from models.calibration.fitting import fit_control, fit_score, fit_threat
from models.domain.arrays import stretches
from models.domain.match import Match
from models.domain.params import Params, PlayerParams
from models.domain.score_models import SHOT_TRAITS, LogisticScore
from models.domain.sport import Sport
from models.domain.types import Flags, Ints, Mapper, Times
from models.space import score
from models.space.model import Control
from models.space.threat import threat_features, threat_model

FitTarget = Literal["passes", "speeds", "shots", "threat"]
Who = TypeVar("Who", bound=Hashable)

# PBCF is no chance of completion: fitted as one, it learns to ignore the defenders.
FITTED: tuple[Control, ...] = ("ppcf", "pass")
FEWEST_OF_EACH = 10  # successes, and failures, that a fit needs
MOST_PASSES = 5000  # for one fit; more are sampled, and all are scored

SPEED_BINS = np.arange(0, 13.01, 0.05)  # m/s
FLAT_OUT = 2.0  # s: a top speed is one that the player has kept up for this long in all
LEAST_TRACKED = 120.0  # s
HALF_TRUSTED = 900.0  # s of tracking at which half of a player's difference from the rest counts
MOST_DIFFERENT = 0.2  # of the usual top speed


class HeldOut(BaseModel):
    """Each attempt is scored by a fit to the other folds."""

    split: Literal["match", "time"] = Field(description="`time` cuts few matches into blocks")
    folds: int
    before: Skills | None = Field(description="with the starting parameters")
    after: Skills

    def shortfall(self, model: str) -> str | None:
        """Says why that model's fit is not to be used, unless it beats its start and a constant."""
        rivals = {"a constant": self.after.models["constant"].log_loss}
        if self.before:
            rivals["its starting values"] = self.before.models[model].log_loss
        loss = self.after.models[model].log_loss
        better = [f"{own:.3f} for {name}" for name, own in rivals.items() if not loss < own]
        if not better:
            return None
        return (
            f"{model} keeps its starting values: held out, the fit's log-loss is {loss:.3f}, "
            f"against {' and '.join(better)}"
        )


@dataclass(frozen=True)
class Sample:
    """This is what calibration keeps of one match."""

    sport: Sport  # with the match's pitch
    passes: Attempts
    shots: Attempts
    # By player id, the player's top speed as a multiple of the usual one.
    pace: Mapping[str, float] = field(default_factory=dict)
    touches: Attempts | None = None


@dataclass(frozen=True)
class Calibration:
    fits: Fits
    passes: HeldOut | None
    shots: HeldOut | None
    threat: HeldOut | None
    skipped: dict[FitTarget, str]  # These parts had too little data.
    rejected: dict[FitTarget, str]  # These were fitted, and some or all of the fit is not used.


def with_paces(params: Params, pace: Mapping[str, float]) -> Params:
    players = {
        name: PlayerParams(max_speed=round(min(max(params.max_speed * own, 1), 15), 3))
        for name, own in pace.items()
    }
    return params.model_copy(update={"players": players})


def seconds_at_speeds(match: Match) -> dict[int, Times]:
    """Gives each player's time in each of SPEED_BINS. Keepers seldom sprint."""
    frames = match.frames.seen_only()
    spent = {}
    for at, player in enumerate(match.info.players):
        if match.info.frame_rate and not player.keeper and not player.anonymous:
            seen = frames.velocities[~np.isnan(frames.positions[:, at, 0]), at].astype(np.float32)
            counts, _ = np.histogram(np.hypot(*seen.T), len(SPEED_BINS) - 1, (0, SPEED_BINS[-1]))
            spent[at] = counts / match.info.frame_rate
    return spent


def paces(spent: Mapping[Who, Times]) -> dict[Who, tuple[float, float]]:
    """Gives each player's measured top speed, and their pace beside the median player's.

    The arrival model's speed is an average over a whole run, well under a sprint's peak, so a
    measured speed counts only as a ratio.
    """
    tracked = {who: own.sum() for who, own in spent.items() if own.sum() >= LEAST_TRACKED}
    measured = {
        who: float(SPEED_BINS[:0:-1][(spent[who][::-1].cumsum() >= FLAT_OUT).argmax()])
        for who in tracked
    }
    usual = np.median(list(measured.values()) or [1])
    found = {}
    for who, speed in measured.items():
        difference = np.clip(speed / usual - 1, -MOST_DIFFERENT, MOST_DIFFERENT)
        trust = tracked[who] / (tracked[who] + HALF_TRUSTED)
        found[who] = round(speed, 2), round(float(1 + difference * trust), 4)
    return found


def _why_not(parts: list[Attempts], what: str) -> str | None:
    success = np.concatenate([part.success for part in parts])
    good, bad = int(success.sum()), int((~success).sum())
    if min(good, bad) >= FEWEST_OF_EACH:
        return None
    return f"{good} {what} came off and {bad} did not; a fit needs {FEWEST_OF_EACH} of each"


def _too_few_attacks(touches: list[Attempts]) -> str | None:
    """The touches before one shot all succeed together, so each such series counts once."""
    attacks = sum(len(stretches(part.success)) for part in touches)
    if attacks < FEWEST_OF_EACH:
        return f"{attacks} attacks ended in a shot or a score; a fit needs {FEWEST_OF_EACH}"
    return _why_not(touches, "touches")


class _Folds:
    """This cuts one kind of attempt into folds, by match or else by blocks of time."""

    def __init__(
        self, samples: list[Sample], kind: Literal["passes", "shots", "touches"], count: int
    ) -> None:
        self.samples = [sample for sample in samples if getattr(sample, kind)]
        self.parts: list[Attempts] = [getattr(sample, kind) for sample in self.samples]
        self.count = count
        self.by_match = len(self.parts) >= count
        self.each: list[Ints] = [
            np.full(len(part), at % count)
            if self.by_match
            else np.arange(len(part)) * count // len(part)
            for at, part in enumerate(self.parts)
        ]

    def seen(self) -> list[Flags]:
        """Gives the attempts without each fold, and last all of them."""
        return [np.concatenate(self.each) != fold for fold in range(self.count + 1)]

    def held_out(
        self,
        fitted: list[Fits],
        start: Fits | None,
        chances: Callable[[Attempts, Sport, Fits], Chances],
    ) -> HeldOut:
        before, after, success = [], [], []
        for sample, part, fold_of in zip(self.samples, self.parts, self.each, strict=True):
            for fold in np.unique(fold_of):
                own = part[fold_of == fold]
                fits = fitted[fold].items()
                paced = {control: with_paces(params, sample.pace) for control, params in fits}
                before += [chances(own, sample.sport, start)] if start else []
                after.append(chances(own, sample.sport, paced))
                success.append(own.success)
        outcomes = np.concatenate(success)
        return HeldOut(
            split="match" if self.by_match else "time",
            folds=self.count,
            before=skills(joined(before), outcomes) if before else None,
            after=skills(joined(after), outcomes),
        )


def _control_fits(
    passes: _Folds, start: Fits, each: Mapper, tick: Callable[[], None]
) -> list[Fits]:
    """Fits each control model apart, since what suits one makes the others worse."""
    everything = pooled(passes.parts)
    sport = passes.samples[0].sport
    order = np.random.default_rng(0).permutation(len(everything))

    def fit(seen: Flags) -> Fits:
        some = everything[order[seen[order]][:MOST_PASSES]]
        return start | {c: fit_control(c, some, sport, start[c], tick) for c in FITTED}

    return list(each(fit, passes.seen()))


def _score_fits(shots: _Folds, fitted: list[Fits], sees_players: bool) -> list[Fits]:
    features = joined(
        [
            score.features(s.shots.scenes, s.sport)
            | dict(zip(SHOT_TRAITS, s.shots.traits.T.astype(np.float32), strict=True))
            for s in shots.samples
        ]
    )
    success = np.concatenate([part.success for part in shots.parts])
    scored = []
    for seen, fits in zip(shots.seen(), fitted, strict=True):
        columns = {name: column[seen] for name, column in features.items()}
        goals = success[seen]
        start = fits["pbcf"].score
        first = start if isinstance(start, LogisticScore) else None
        models = dict.fromkeys(fits, fit_score(columns, goals, first, sees_players))
        # OBSO already charges for nearby defenders through control, so its score must not again.
        if not shots.samples[0].sport.goal.is_line:
            held = (control_at_shots(s.shots, s.sport, fits["ppcf"]) for s in shots.samples)
            control = np.concatenate(list(held))[seen]
            models["ppcf"] = fit_score(columns, goals, first, sees_players, control)
        scored.append({c: own.model_copy(update={"score": models[c]}) for c, own in fits.items()})
    return scored


def _threat_fits(touches: _Folds, fitted: list[Fits], tick: Callable[[], None]) -> list[Fits]:
    both = zip(touches.samples, touches.parts, strict=True)
    features = joined([threat_features(p.scenes, p.scenes.ball, s.sport) for s, p in both])
    success = np.concatenate([part.success for part in touches.parts])
    found: list[Fits] = []
    for seen, fits in zip(touches.seen(), fitted, strict=True):
        tick()
        columns = {name: column[seen] for name, column in features.items()}
        start = threat_model(touches.samples[0].sport, fits["ppcf"])
        threat = fit_threat(columns, success[seen], start)
        found.append(fits | {"ppcf": fits["ppcf"].model_copy(update={"threat": threat})})
    return found


def _proven(
    fitted: list[Fits], start: list[Fits], held_out: HeldOut, judges: Mapping[Control, str]
) -> tuple[list[Fits], str]:
    """Undoes each fit that falls short, and says why. `judges` names each one's figure."""
    causes = {control: held_out.shortfall(model) for control, model in judges.items()}
    kept = [
        fits | {control: first[control] for control, cause in causes.items() if cause}
        for fits, first in zip(fitted, start, strict=True)
    ]
    return kept, "; ".join(dict.fromkeys(filter(None, causes.values())))


def calibrate(
    samples: list[Sample],
    start: Fits,
    parts: tuple[FitTarget, ...] = ("passes", "shots"),
    folds: int = 5,
    sees_players: bool = True,
    each: Mapper = map,
    tick: Callable[[], None] = lambda: None,
) -> Calibration:
    """`each` maps over the folds. `tick` is called often, and may raise to stop the fit."""
    fitted = [start] * (folds + 1)
    passes = None
    shots = None
    threat = None
    skipped = dict[FitTarget, str]()
    rejected = dict[FitTarget, str]()
    if "passes" in parts:
        if cause := _why_not([sample.passes for sample in samples], "passes with an end"):
            skipped["passes"] = cause
        else:
            cut = _Folds(samples, "passes", folds)
            trial = _control_fits(cut, start, each, tick)
            passes = cut.held_out(trial, start, pass_chances)
            fitted, rejected["passes"] = _proven(trial, fitted, passes, {c: c for c in FITTED})
    if "shots" in parts:
        if cause := _why_not([sample.shots for sample in samples], "attempts to score"):
            skipped["shots"] = cause
        else:
            cut = _Folds(samples, "shots", folds)
            trial = _score_fits(cut, fitted, sees_players)
            has_score = all(params.score for params in start.values())
            shots = cut.held_out(trial, start if has_score else None, shot_chances)
            judges = dict.fromkeys(start, "score")
            if not samples[0].sport.goal.is_line:
                judges["ppcf"] = "obso"
            fitted, rejected["shots"] = _proven(trial, fitted, shots, judges)
    if "threat" in parts:
        cut = _Folds(samples, "touches", folds)
        if cause := _too_few_attacks(cut.parts):
            skipped["threat"] = cause
        else:
            trial = _threat_fits(cut, fitted, tick)
            threat = cut.held_out(trial, start, threat_chances)
            fitted, rejected["threat"] = _proven(trial, fitted, threat, {"ppcf": "threat"})
    rejected = {part: cause for part, cause in rejected.items() if cause}
    return Calibration(fitted[-1], passes, shots, threat, skipped, rejected)
