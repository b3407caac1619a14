from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from models.forecast import windows
from models.forecast.forecaster import Forecaster
from models.forecast.importance import feature_names, importances, rebuilt
from models.forecast.play import OUT_BY
from models.forecast.settings import NETWORKS, Hyperparameters
from models.forecast.windows import Windows
from services.storage import chunks
from tests.models.forecast.support import HORIZON, finished, signal, training

torch = pytest.importorskip("torch")

LEARNERS = [*NETWORKS, "pooled_ridge", "default"]


@cache
def trained(architecture):
    longer = {"epoch_windows": None, "max_epochs": 8} if architecture == "lstm" else {}
    return finished(training(architecture, **longer))


def held_out(play=None):
    return windows.split(windows.examples(play or signal(), HORIZON)).test[::8]


def forecast(architecture, **changes):
    return trained(architecture).forecaster.predict(held_out(replace(signal(), **changes)))


@pytest.mark.parametrize("architecture", LEARNERS)
def test_it_learns_a_known_signal(architecture):
    result = trained(architecture)
    still = result.baselines[0]
    assert result.best.test.rmse < 0.7 * still.test.rmse
    assert result.best.validation_mse < 0.65 * still.validation_mse


@pytest.mark.parametrize("architecture", ["dlinear", "default"])
def test_it_learns_what_only_the_players_show(architecture):
    assert finished(training(architecture, play=signal(swing=0))).best.test.gain > 0.05


@pytest.mark.parametrize("architecture", LEARNERS)
def test_the_players_change_the_forecast(architecture):
    moved = forecast(architecture, positions=signal(seed=1).positions)
    assert np.abs(moved.progress - forecast(architecture).progress).mean() > 0.05


@pytest.mark.parametrize("architecture", LEARNERS)
def test_saving_and_loading_keeps_the_output(architecture):
    saved = trained(architecture).forecaster
    loaded = Forecaster(saved.candidate, HORIZON, chunks.unpack(chunks.pack(saved.weights)))
    np.testing.assert_array_equal(
        loaded.predict(held_out()).progress, forecast(architecture).progress
    )


@pytest.mark.parametrize("architecture", LEARNERS)
def test_only_the_window_is_read(architecture):
    play, forecaster, now = signal(), trained(architecture).forecaster, np.array([500])
    ball, positions = signal(seed=1).ball.copy(), signal(seed=1).positions.copy()
    seen = slice(501 - HORIZON, 501)
    ball[seen], positions[seen] = play.ball[seen], play.positions[seen]
    other = replace(play, ball=ball, positions=positions)
    first, second = (forecaster.predict(Windows(p, HORIZON, now)) for p in (play, other))
    np.testing.assert_array_equal(first.progress, second.progress)


@pytest.mark.parametrize("architecture", NETWORKS)
@pytest.mark.parametrize(("steps", "features", "layers"), [(24, 1, 4), (128, 61, 2)])
def test_every_shape_is_forecast(architecture, steps, features, layers):
    from models.forecast.networks import BUILDERS

    network = BUILDERS[architecture](steps, features, Hyperparameters(width=24, layers=layers))
    assert network(torch.randn(2, steps, features)).shape == (2, steps)


def test_pyraformer_attends_to_neighbours_parents_and_children():
    from models.forecast.networks.pyraformer import pyramid

    edges = pyramid([16, 4, 1])
    assert edges[5].nonzero().ravel().tolist() == [4, 5, 6, 17]
    assert edges[17].nonzero().ravel().tolist() == [4, 5, 6, 7, 16, 17, 18, 20]


def test_the_default_is_indifferent_to_player_order():
    shuffled = forecast("default", positions=signal().positions[:, :, [3, 0, 4, 2, 1]])
    np.testing.assert_allclose(shuffled.progress, forecast("default").progress, atol=1e-3)


def test_the_default_mirrors_with_the_pitch():
    flip, plain = np.array([1, -1], np.float32), forecast("default")
    mirrored = forecast("default", ball=signal().ball * flip, positions=signal().positions * flip)
    np.testing.assert_allclose(mirrored.progress, plain.progress, atol=1e-3)
    np.testing.assert_allclose(mirrored.sideways, -plain.sideways, atol=1e-3)


def test_the_default_uses_the_defenders():
    positions = signal().positions.copy()
    positions[:, 1] = signal(seed=1).positions[:, 1]
    assert (
        np.abs(
            forecast("default", positions=positions).progress - forecast("default").progress
        ).mean()
        > 0.01
    )


@pytest.mark.parametrize("architecture", ["default", "lstm"])
@pytest.mark.parametrize("missing", [0.1, 0.9])
def test_missing_players_are_tolerated(architecture, missing):
    positions = signal().positions.copy()
    gone = np.random.default_rng(0).random((len(positions) // 20, 2, 5)) < missing
    positions[gone.repeat(20, 0)] = np.nan
    errors = forecast(architecture, positions=positions).progress - held_out().future()[..., 0]
    assert np.square(errors).mean() < 1.5 * np.square(held_out().future()[..., 0]).mean()


def test_the_default_keeps_the_ball_on_the_pitch():
    moved = replace(signal(), ball=(signal().ball + np.float32([9, 0])).clip(max=14))
    made, place = forecast("default", ball=moved.ball), moved.ball[held_out().moments, :1]
    assert (place + made.high).max() == pytest.approx(14 + OUT_BY)
    assert (made.low <= made.progress).all() and (made.progress <= made.high).all()


def test_the_interval_holds_about_four_in_five():
    assert 0.7 < trained("default").best.test.coverage < 0.92


def test_importance_finds_the_player_who_leads_the_ball():
    rises = list(importances(trained("dlinear").forecaster, held_out()))
    ranked = [feature_names(len(rises))[at] for at in np.argsort(rises)[::-1]]
    assert set(ranked[:2]) == {(1, "x"), (None, "progress")}


def test_windows_rebuilt_from_their_features_give_the_same_forecast():
    again = rebuilt(held_out(), held_out().series("multivariate"))
    progress = trained("default").forecaster.predict(again).progress
    np.testing.assert_allclose(progress, forecast("default").progress, atol=0.02)
