from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from models.calibration.attempts import Attempts, pooled
from models.calibration.calibrate import SPEED_BINS, Sample, calibrate, paces
from models.calibration.evaluation import auc, log_loss, pass_chances, shot_chances, skills
from models.calibration.team_form import Indicators, correlations
from models.domain.options import Options
from models.domain.params import Params
from models.domain.quality import Quality
from models.domain.score_models import LogisticScore
from models.preparation.prepare import prepare
from models.simulation import simulate
from models.space.model import CONTROLS
from models.sports import SPORTS
from testkit.accuracy import pass_defaults
from testkit.data import shared
from testkit.datasets.wyscout import refit

SOCCER = SPORTS["soccer"]
START = dict.fromkeys(CONTROLS, SOCCER.params)
EVEN = LogisticScore(intercept=0)


@cache
def match(sport="soccer"):
    return prepare(simulate(sport, 120, seed=1), sport, Options(), Quality())


def drawn(chances, name, truth, count=2400):
    """Simulated attempts whose outcomes follow a known model."""
    rng, held = np.random.default_rng(0), np.flatnonzero(match().frames.holder >= 0)
    scenes = match().frames[rng.choice(held, count)].scenes(match().info.players)
    target = (scenes.ball + rng.normal(0, 12, (count, 2))).astype(np.float32)
    tried = Attempts(scenes, np.zeros(count, np.int8), None, target, rng.random((count, 2)) < 0.2)
    chance = chances(tried, SOCCER, dict.fromkeys(CONTROLS, truth))[name]
    tried = replace(tried, success=rng.random(count) < chance)
    parts = [tried[rows] for rows in np.array_split(np.arange(count), 3)]
    return [Sample(SOCCER, part, part) for part in parts], log_loss(chance, tried.success)


def test_a_fit_to_passes_does_as_well_as_the_model_that_made_them():
    truth = SOCCER.params.overridden(
        Params(reaction_defence=1.4, interception=0.3, pass_error=0.01)
    )
    samples, best = drawn(pass_chances, "pass", truth, 900)
    fit = calibrate(samples, START, ("passes",), folds=2)
    before, after = (one.models["pass"].log_loss for one in (fit.passes.before, fit.passes.after))
    assert after < best + 0.015 < before - 0.03 and fit.passes.split == "match"
    assert fit.fits["pass"].pass_error == pytest.approx(0.01, rel=0.5)
    assert fit.fits["pbcf"] == SOCCER.params
    for control in ("ppcf", "pass"):
        params = fit.fits[control]
        before, after = (one.models[control] for one in (fit.passes.before, fit.passes.after))
        assert after.log_loss < before.log_loss
        assert Params.model_validate(params.model_dump()) == SOCCER.params.overridden(params)


def test_a_fit_to_shots_finds_the_coefficients_that_made_them():
    score = LogisticScore(intercept=2.5, distance=-0.02, goal_side=-1, header=-1)
    samples, best = drawn(shot_chances, "score", SOCCER.params.overridden(Params(score=score)))
    fit = calibrate(samples, START, ("shots",))
    assert fit.shots.after.models["score"].log_loss < best + 0.01 and fit.shots.split == "time"
    fitted = fit.fits["pbcf"].score
    assert (fitted.goal_side, fitted.header) == pytest.approx((-1, -1), abs=0.3)
    assert not calibrate(samples, START, ("shots",), 2, False).fits["ppcf"].score.sees_players


def test_obso_is_fitted_as_control_times_score():
    truth = SOCCER.params.overridden(Params(score=LogisticScore(intercept=1.5)))
    samples, best = drawn(shot_chances, "obso", truth)
    after = calibrate(samples, START, ("shots",), 2, False).shots.after.models
    assert after["obso"].log_loss < best + 0.01
    assert after["obso"].mean == pytest.approx(after["constant"].mean, abs=0.02)


def test_held_out_figures_come_from_other_matches():
    [one, two, _], _ = drawn(shot_chances, "score", SOCCER.params, 300)
    samples = [
        replace(sample, shots=replace(sample.shots, success=np.full(100, scored)))
        for sample, scored in ((one, True), (two, False))
    ]
    assert calibrate(samples, START, ("shots",), 2).shots.after.models["score"].auc < 0.1


@pytest.mark.parametrize("has_start", [True, False])
def test_a_score_model_that_loses_to_a_constant_is_not_kept(has_start):
    [one, two, _], _ = drawn(shot_chances, "score", SOCCER.params, 300)
    samples = [
        replace(sample, shots=replace(sample.shots, success=np.arange(100) < goals))
        for sample, goals in ((one, 70), (two, 30))
    ]
    first = SOCCER.params.overridden(Params() if has_start else Params(score=None))
    start = dict.fromkeys(CONTROLS, first)
    fit = calibrate(samples, start, ("shots",), 2)
    assert fit.fits == start and fit.skipped == {}
    loss = fit.shots.after.models["score"].log_loss
    assert f"is {loss:.3f}, against 0.693 for a constant" in fit.rejected["shots"]


def test_only_the_model_that_loses_to_its_start_keeps_its_starting_values():
    truth = SOCCER.params.overridden(Params(interception=2, pass_error=0.02, pass_floor=0.01))
    samples, _ = drawn(pass_chances, "pass", truth, 240)
    fit = calibrate(samples, START | {"pass": truth}, ("passes",), folds=2)
    assert fit.fits["pass"] == truth and fit.fits["ppcf"] != START["ppcf"]
    assert fit.rejected["passes"].startswith("pass keeps its starting values")
    assert fit.rejected["passes"].endswith("for its starting values")


def test_a_match_with_no_attempts_is_no_fold():
    [one, *_], _ = drawn(shot_chances, "score", SOCCER.params.overridden(Params(score=EVEN)), 300)
    alone = calibrate([one], START, ("shots",), 2)
    assert (
        calibrate([one, Sample(SOCCER, one.shots[:0], one.shots[:0])], START, ("shots",), 2)
        == alone
    )


def test_the_shipped_score_model_is_the_fit_to_the_wyscout_shots():
    fitted = refit(shared("data/soccer/wyscout-shots/shots.csv.gz"))
    shipped = SOCCER.params.score.model_dump(exclude={"kind"})
    assert fitted.model_dump(exclude={"kind"}) == pytest.approx(shipped, rel=0.003)


def test_the_shipped_pass_defaults_are_the_fit_and_beat_a_constant():
    matches = pass_defaults.shared_passes(shared("data/soccer"))
    fitted = pass_defaults.refit(matches)
    for name in pass_defaults.FITTED:
        assert getattr(SOCCER.params, name) == pytest.approx(getattr(fitted, name), rel=0.1)
    for passes in (pooled(matches[:-1]), matches[-1]):
        found = skills(pass_chances(passes, SOCCER, START), passes.success).models
        assert found["pass"].log_loss < found["constant"].log_loss


def test_a_top_speed_ignores_a_glitch_and_needs_enough_tracking():
    def spent(**seconds):
        own = np.zeros(len(SPEED_BINS) - 1)
        for speed, time in seconds.items():
            own[int(speed[1:]) * 20] = time
        return own

    found = paces(
        {"slow": spent(v1=900, v7=5, v12=1), "usual": spent(v1=900, v8=5)}
        | {"quick": spent(v1=900, v9=5), "brief": spent(v1=50, v9=5)}
    )
    assert [speed for speed, _ in found.values()] == [7.05, 8.05, 9.05]
    assert [pace for _, pace in found.values()] == pytest.approx([0.94, 1, 1.06], abs=0.005)


def test_auc_counts_a_tie_as_half():
    chance, success = np.array([0.9, 0.5, 0.5, 0.1]), np.array([True, True, False, False])
    assert (auc(chance, success), auc(chance[:2], success[:2])) == (3.5 / 4, None)


def test_correlations_pair_each_match_with_the_teams_next():
    def game(obso, shots):
        return Indicators(
            obso=obso, bimos=0, obso_at_shots=0, bimos_at_shots=0, shots=shots, goals=0
        )

    table = correlations(
        [[game(1, 9), game(5, 2), game(0, 10)], [game(3, 1), game(7, 6)], [game(4, 4)]]
    )
    assert table.pairs == 3 and table.pearson["obso"]["shots"] == pytest.approx(1)
    assert table.pearson["shots"]["obso"] < 0.9 and table.pearson["goals"]["goals"] is None
    assert correlations([[game(1, 1)]]).pearson["obso"]["obso"] is None
