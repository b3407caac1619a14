"""A parameter set fitted to matches, with figures from attempts that each fit has not seen."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeVar

import numpy as np
from pydantic import BaseModel, Field

from models import score
from models.attempts import Attempts, pooled
from models.evaluation import Chances, Skills, joined, pass_chances, shot_chances, skills
from models.fitting import fit_control, fit_score
from models.match import Match
from models.params import Params, PlayerParams
from models.score_models import SHOT_TRAITS, LogisticScore
from models.sports import Sport
from models.types import Flags, Ints, Times

Part = Literal["passes", "speeds", "shots"]
Who = TypeVar("Who", bound=Hashable)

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


@dataclass(frozen=True)
class Sample:
    """What calibration keeps of one match."""

    sport: Sport  # with the match's pitch
    passes: Attempts
    shots: Attempts
    # By player id, the player's top speed as a multiple of the usual one.
    pace: Mapping[str, float] = field(default_factory=dict)

    def own(self, params: Params) -> Params:
        players = {
            name: PlayerParams(max_speed=top_speed(params, pace))
            for name, pace in self.pace.items()
        }
        return params.model_copy(update={"players": players})


@dataclass(frozen=True)
class Calibration:
    params: Params
    passes: HeldOut | None
    shots: HeldOut | None
    skipped: dict[Part, str]


def top_speed(params: Params, pace: float) -> float:
    return round(min(max(params.max_speed * pace, 1), 15), 3)


def seconds_at_speeds(match: Match) -> dict[int, Times]:
    """By player index, the time spent in each of SPEED_BINS. Keepers seldom sprint."""
    frames, spent = match.frames, {}
    for at, player in enumerate(match.info.players):
        if match.info.frame_rate and not player.keeper and not player.anonymous:
            seen = frames.velocities[~np.isnan(frames.positions[:, at, 0]), at].astype(np.float32)
            counts, _ = np.histogram(np.hypot(*seen.T), len(SPEED_BINS) - 1, (0, SPEED_BINS[-1]))
            spent[at] = counts / match.info.frame_rate
    return spent


def paces(spent: Mapping[Who, Times]) -> dict[Who, tuple[float, float]]:
    """Each player's measured top speed, and their pace beside the median player's.

    The arrival model's speed is an average over a whole run, well under a sprint's peak, so a
    measured speed counts only as a ratio.
    """
    tracked = {who: own.sum() for who, own in spent.items() if own.sum() >= LEAST_TRACKED}
    measured = {
        who: float(SPEED_BINS[:0:-1][(spent[who][::-1].cumsum() >= FLAT_OUT).argmax()])
        for who in tracked
    }
    usual, found = np.median(list(measured.values()) or [1]), {}
    for who, speed in measured.items():
        difference = np.clip(speed / usual - 1, -MOST_DIFFERENT, MOST_DIFFERENT)
        trust = tracked[who] / (tracked[who] + HALF_TRUSTED)
        found[who] = round(speed, 2), float(1 + difference * trust)
    return found


def _why_not(success: Flags, what: str) -> str | None:
    good, bad = int(success.sum()), int((~success).sum())
    if min(good, bad) >= FEWEST_OF_EACH:
        return None
    return f"{good} {what} came off and {bad} did not; a fit needs {FEWEST_OF_EACH} of each"


def _folds(parts: list[Attempts], folds: int) -> list[Ints]:
    """Each attempt's fold: by match, or with too few matches by blocks of time in each."""
    if len(parts) >= folds:
        return [np.full(len(part), at % folds) for at, part in enumerate(parts)]
    return [np.arange(len(part)) * folds // max(len(part), 1) for part in parts]


def _held_out(
    samples: list[Sample],
    parts: list[Attempts],
    fits: list[Params],
    start: Params | None,
    chances: Callable[[Attempts, Sport, Params], Chances],
) -> HeldOut:
    before, after, success = [], [], []
    for sample, part, fold_of in zip(samples, parts, _folds(parts, len(fits)), strict=True):
        for fold in np.unique(fold_of):
            own = part[fold_of == fold]
            before += [chances(own, sample.sport, start)] if start else []
            after.append(chances(own, sample.sport, sample.own(fits[fold])))
            success.append(own.success)
    outcomes = np.concatenate(success)
    return HeldOut(
        split="match" if len(parts) >= len(fits) else "time",
        folds=len(fits),
        before=skills(joined(before), outcomes) if before else None,
        after=skills(joined(after), outcomes),
    )


def _control_fits(
    samples: list[Sample], start: Params, folds: int, report: Callable[[float], None]
) -> list[Params]:
    """One without each fold, and last one with all."""
    parts, fits = [sample.passes for sample in samples], list[Params]()
    everything, fold_of = pooled(parts), np.concatenate(_folds(parts, folds))
    order = np.random.default_rng(0).permutation(len(everything))
    for fold in range(folds + 1):
        rows = order[fold_of[order] != fold][:MOST_PASSES]
        tick = lambda: report(len(fits) / (folds + 1))  # noqa: E731
        fits.append(fit_control(everything[rows], samples[0].sport, start, tick))
    return fits


def _score_fits(samples: list[Sample], fits: list[Params], sees_players: bool) -> list[Params]:
    parts = [sample.shots for sample in samples]
    features = joined(
        [
            score.features(s.shots.scenes, s.sport)
            | dict(zip(SHOT_TRAITS, s.shots.traits.T.astype(np.float32), strict=True))
            for s in samples
        ]
    )
    success = np.concatenate([part.success for part in parts])
    fold_of, scored = np.concatenate(_folds(parts, len(fits) - 1)), []
    for fold, params in enumerate(fits):
        seen = {name: column[fold_of != fold] for name, column in features.items()}
        first = params.score if isinstance(params.score, LogisticScore) else None
        model = fit_score(seen, success[fold_of != fold], first, sees_players)
        scored.append(params.model_copy(update={"score": model}))
    return scored


def calibrate(
    samples: list[Sample],
    start: Params,
    parts: tuple[Part, ...] = ("passes", "shots"),
    folds: int = 5,
    sees_players: bool = True,
    report: Callable[[float], None] = lambda progress: None,
) -> Calibration:
    fits, passes, shots, skipped = [start] * (folds + 1), None, None, dict[Part, str]()
    if "passes" in parts:
        attempts = [sample.passes for sample in samples]
        if cause := _why_not(np.concatenate([a.success for a in attempts]), "passes with an end"):
            skipped["passes"] = cause
        else:
            fits = _control_fits(samples, start, folds, report)
            passes = _held_out(samples, attempts, fits[:-1], start, pass_chances)
    if "shots" in parts:
        attempts = [sample.shots for sample in samples]
        if cause := _why_not(np.concatenate([a.success for a in attempts]), "attempts to score"):
            skipped["shots"] = cause
        else:
            fits = _score_fits(samples, fits, sees_players)
            known = start if start.score else None
            shots = _held_out(samples, attempts, fits[:-1], known, shot_chances)
    return Calibration(fits[-1], passes, shots, skipped)
