from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from models.forecast import windows
from models.forecast.default import transformer
from models.forecast.default.model import TRANSFORMER, Examples
from models.forecast.play import OUT_BY, CausalPlay
from models.forecast.settings import Hyperparameters, default_epoch, default_settings
from models.forecast.weights import within
from tests.models.forecast.support import HORIZON, finished, signal, training

torch = pytest.importorskip("torch")

FLIP = np.array([1, -1], np.float32)


@cache
def trained():
    return finished(training("default", max_epochs=2))


def held_out(**changes):
    return windows.split(windows.examples(replace(signal(), **changes), HORIZON)).test[::16]


def forecast(**changes):
    return trained().forecaster.predict(held_out(**changes), futures=True)


def test_players_are_forecast_better_than_by_constant_velocity():
    test = trained().best.test
    assert test.players < 0.5 * test.players_constant_velocity


def test_runs_and_futures_mirror_with_the_pitch():
    plain = forecast()
    mirrored = forecast(ball=signal().ball * FLIP, positions=signal().positions * FLIP)
    np.testing.assert_allclose(mirrored.runs, plain.runs * FLIP[:, None], atol=1e-3)
    np.testing.assert_allclose(mirrored.futures, plain.futures * FLIP[:, None], atol=1e-3)
    np.testing.assert_allclose(mirrored.chances, plain.chances, atol=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_a_run_follows_its_player_through_any_order_and_any_bench(seed):
    places = np.random.default_rng(seed).permutation(9)[:5]
    positions = np.full((len(signal().ball), 2, 9, 2), np.nan, np.float32)
    positions[:, :, places] = signal().positions
    positions[0] = 0  # A crowded tick elsewhere leaves absent players among the tokens.
    made = forecast(positions=positions)
    where = [list(made.slots[0]).index(9 * team + place) for team in (0, 1) for place in places]
    np.testing.assert_allclose(made.runs[:, where], forecast().runs, atol=1e-3)
    np.testing.assert_allclose(made.progress, forecast().progress, atol=1e-3)


def test_no_run_or_future_leaves_the_pitch():
    half = np.full_like(signal().half, 0.2)
    made = forecast(half=half)
    starts = signal().ball[held_out().moments, None, :, None] + made.offsets[..., None]
    edge = np.maximum(np.abs(starts) + 1e-4, np.abs(signal().ball).max() + OUT_BY)
    assert (np.abs(starts + made.runs) <= edge).all()
    assert np.abs(made.runs).sum() < np.abs(forecast().runs).sum()
    assert (np.abs(starts[:, None] + made.futures[:, :, 1:]) <= edge[:, None]).all()


def test_an_estimate_is_no_target_and_its_correction_is_no_sprint():
    test = held_out()[:1]
    (now,) = test.moments
    estimated = np.zeros(signal().positions.shape[:3], bool)
    estimated[: now - 1, 0, 0] = estimated[now + HORIZON, 0, 1] = True
    slots = np.arange(3)[None]
    runs = held_out(estimated=estimated)[:1].runs(slots)
    assert np.isnan(runs).any((2, 3)).tolist() == [[False, True, False]]
    wrong = signal().positions.copy()
    wrong[: now - 1, 0, 0] += 2
    first, second = (
        forecast(estimated=estimated, positions=p) for p in (signal().positions, wrong)
    )
    np.testing.assert_allclose(first.runs[0], second.runs[0], atol=1e-4)


def test_numpy_and_torch_run_the_same_transformer():
    weights = trained().forecaster.weights
    tokens = Examples(weights, held_out()).tokens(np.ones(len(held_out()), np.float32))
    own = within(weights, TRANSFORMER)
    tensors = {name: torch.tensor(values) for name, values in own.items()}
    state = transformer.encode(torch, tensors, transformer.Tokens(*map(torch.tensor, tokens)))
    np.testing.assert_allclose(state, transformer.encode(np, own, tokens), atol=1e-4)


def test_two_passes_are_two_futures_with_their_chances():
    """The ball lies still, then goes 8 m forward three times in four, and else back."""
    spell = 2 * HORIZON
    ways = np.where(np.random.default_rng(0).random(3000) < 0.75, 8, -8)
    ball = np.zeros((3000, spell, 2), np.float32)
    ball[:, HORIZON:, 0] = ways[:, None] * np.arange(1, HORIZON + 1) / HORIZON
    ball += np.random.default_rng(1).uniform(-2, 2, (3000, 1, 2)).astype(np.float32)
    nobody = np.zeros((3000 * spell, 2, 0, 2), np.float32)
    half = np.full((3000 * spell, 2), 14, np.float32)
    play = CausalPlay.of_attack("basketball", ball.reshape(-1, 2), nobody, half, spell)
    settings = Hyperparameters(width=16, learning_rate=0.05)
    started = training("default", "univariate", settings, play, max_epochs=4, epoch_windows=None)
    made = finished(started).forecaster.predict(started.test[:1], futures=True)
    ends, chances = made.futures[0, :, 0, 0, -1], made.chances[0]
    assert made.progress[0, -1] == pytest.approx(4, abs=1)
    assert chances[np.abs(ends - 8) < 2].sum() == pytest.approx(0.75, abs=0.15)
    assert chances[np.abs(ends + 8) < 2].sum() == pytest.approx(0.25, abs=0.15)


def test_the_weights_of_version_0_1_0_forecast_the_ball_alone():
    current = trained().forecaster
    added = ("run_", "share", TRANSFORMER)
    weights = {name: a for name, a in current.weights.items() if not name.startswith(added)}
    made = replace(current, weights=weights).predict(held_out(), futures=True)
    assert made.runs is None and made.futures is None
    assert np.abs(made.progress - forecast().progress).mean() < 0.5


def test_a_batch_taken_in_parts_trains_as_the_whole_does(monkeypatch):
    def weights():
        return finished(training("dlinear", max_epochs=1, epoch_windows=256)).forecaster.weights

    whole = weights()
    monkeypatch.setattr("models.forecast.search.MOST_FLOATS", 50_000)
    for name, values in weights().items():
        np.testing.assert_allclose(values, whole[name], atol=1e-4)


def test_the_default_grows_with_its_data():
    clip, season = default_settings(1200), default_settings(100 * 5400)
    assert season.width > clip.width and season.layers > clip.layers
    assert default_epoch(100 * 5400) > 10 * default_epoch(1200)
