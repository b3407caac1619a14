from dataclasses import replace

import numpy as np
import pytest

from models.domain.params import MIN_RATE_TIMES_SPREAD, Params
from models.domain.pitch import Grid, GridSize, cell_centres
from models.domain.scenes import Scenes
from models.space.ppcf import ppcf
from models.sports import SPORTS
from testkit.reference import arrival, control_rates, reaction_times, stepped_control, top_speeds

PER_PLAYER = ("positions", "velocities", "attacking", "keeper", "holder")


def random_case(seed):
    rng = np.random.default_rng(seed)
    sport = SPORTS[("soccer", "basketball", "ultimate", "rugby")[seed % 4]]
    count, half = 2 * sport.team_size, np.array([sport.pitch.length, sport.pitch.width]) / 2
    positions = rng.uniform(-1, 1, (1, count, 2)) * half * rng.choice([0.05, 0.4, 1])
    positions[0, rng.integers(2, count)] = np.nan
    index = np.arange(count)[None]
    scenes = Scenes(
        player_ids=[str(at) for at in range(count)],
        positions=positions.astype(np.float32),
        velocities=rng.normal(0, 3, positions.shape).astype(np.float32),
        ball=positions[:, 0].astype(np.float32),
        attacking=index % 2 == 0,
        keeper=index == 1,
        holder=index == 0,
        direction=rng.choice(np.array([-1, 1], np.int8), 1),
        restart=np.array([False]),
    )
    return rng, sport, scenes, cell_centres(Grid.over(sport.pitch, GridSize(nx=9, ny=7)))


def random_params(rng):
    def between(low, high):  # the bounds themselves come up often
        return float(np.clip(low * (high / low) ** rng.uniform(-0.2, 1.2), low, high))

    spread = between(0.05, 2)
    slowest = max(0.5, MIN_RATE_TIMES_SPREAD / spread * 1.0001)
    return Params(
        max_speed=between(1, 15),
        acceleration=between(0.5, 50) if rng.random() < 0.7 else None,
        reaction_attack=rng.uniform(0, 3),
        reaction_defence=rng.uniform(0, 3),
        arrival_spread=spread,
        control_rate_attack=between(slowest, 100),
        control_rate_defence=between(slowest, 100),
        keeper_factor=between(1, 10),
        ball_speed=between(1, 60),
        players={"3": {"max_speed": between(1, 15), "reaction_time": rng.uniform(0, 3)}},
    )


@pytest.mark.parametrize("seed", range(80))
def test_agrees_with_stepping_through_time(seed):
    rng, sport, scenes, points = random_case(seed)
    params = sport.params.overridden(random_params(rng)) if seed >= 16 else sport.params
    rates = control_rates(scenes, sport, params)
    reaction, speed = reaction_times(scenes, params), top_speeds(scenes, params)
    playing = np.flatnonzero(rates)
    where = np.concatenate([points, scenes.positions[0, playing]]).astype(float)
    position, velocity = scenes.positions[0].astype(float), scenes.velocities[0].astype(float)
    arrivals = [
        arrival(position[j], velocity[j], reaction[j], speed[j], params.acceleration, where)
        for j in playing
    ]
    flight = np.linalg.norm(where - scenes.ball[0], axis=1) / params.ball_speed
    won = stepped_control(np.array(arrivals), rates[playing], flight, params.arrival_spread)
    attack, cells = won[scenes.attacking[0, playing]].sum(0), len(points)

    maps = ppcf(scenes, points, sport, params)
    assert maps.values[0] == pytest.approx(attack[:cells], abs=0.002)
    assert maps.at_position[0, playing] == pytest.approx(attack[cells:], abs=0.002)
    assert maps.share[0, playing] == pytest.approx(won[:, :cells].mean(1), abs=0.002)
    for cell in (0, 31):  # on one point, a share is the player's own control there
        alone = ppcf(scenes, points[cell : cell + 1], sport, params)
        assert alone.share[0, playing] == pytest.approx(won[:, cell], abs=0.002)


@pytest.mark.parametrize("seed", range(12))
def test_shares_sum_to_one_and_the_attackers_to_the_mean(seed):
    _, sport, scenes, points = random_case(seed)
    maps = ppcf(scenes, points, sport, sport.params)
    assert np.nansum(maps.share) == pytest.approx(1, abs=1e-5)
    assert maps.team_value[0] == pytest.approx(maps.values.mean(), abs=1e-5)
    assert (np.isnan(maps.share) == ~scenes.present).all()


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("flip", [(-1, 1), (1, -1)])
def test_a_mirrored_scene_gives_the_mirrored_map(seed, flip):
    _, sport, scenes, points = random_case(seed)
    flipped = {
        n: getattr(scenes, n) * np.float32(flip) for n in ("positions", "velocities", "ball")
    }
    mirrored = replace(scenes, **flipped, direction=scenes.direction * flip[0])
    expected = ppcf(scenes, points, sport, sport.params).values.reshape(7, 9)[
        :: flip[1], :: flip[0]
    ]
    values = ppcf(mirrored, points, sport, sport.params).values.reshape(7, 9)
    assert values == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("seed", range(12))
def test_the_order_of_players_does_not_matter(seed):
    rng, sport, scenes, points = random_case(seed)
    order = rng.permutation(len(scenes.player_ids))
    moved = {name: getattr(scenes, name)[:, order].copy() for name in PER_PLAYER}
    before = ppcf(scenes, points, sport, sport.params)
    after = ppcf(replace(scenes, **moved), points, sport, sport.params)
    assert after.values == pytest.approx(before.values, abs=1e-4)
    assert after.share == pytest.approx(before.share[:, order], abs=1e-4, nan_ok=True)
