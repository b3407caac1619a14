"""Each sport's rule on who may play the ball, on scenes whose answer the laws give."""

import pytest

from models.domain.params import Params
from models.domain.scene import Scene
from models.space.ppcf import ppcf
from models.sports import SPORTS


@pytest.fixture(params=[1, -1], ids=["towards +x", "towards -x"])
def left_out(request):
    """Players are given by their x in the direction of attack. The first attacker is the holder."""
    sign = request.param

    def names(sport, attack, defence, *, ball=None, offside=True, **fields):
        players = [
            {"id": name, "team": team, "x": x and x * sign, "y": 0, "keeper": name == "keeper"}
            for team, places in (("home", attack), ("away", defence))
            for name, x in places.items()
        ]
        holder = next(iter(attack))
        scenes = Scene(
            attacking_team="home",
            direction="+x" if sign > 0 else "-x",
            ball={"x": (attack[holder] if ball is None else ball) * sign, "y": 0},
            players=players,
            **{"holder": holder} | fields,
        ).batch()
        sport = SPORTS[sport]
        params = sport.params.overridden(Params(offside=offside))
        flags = sport.left_out(scenes, params)[0]
        # A player who is left out wins nothing, even on their own spot, and any other wins some.
        share = ppcf(scenes, scenes.positions[scenes.present], sport, params).share[0]
        assert (share == 0).tolist() == flags.tolist()
        return {name for name, flag in zip(scenes.player_ids, flags, strict=True) if flag}

    return names


BACK_LINE = {"keeper": 50, "last": 30, "other": 20}


def test_soccer_offside_is_beyond_the_second_last_defender(left_out):
    attack = {"holder": 5, "behind": 25, "level": 30.15, "beyond": 30.25, "absent": None}
    assert left_out("soccer", attack, BACK_LINE | {"unseen": None}) == {"beyond"}


def test_a_keeper_who_has_come_out_is_a_defender_like_any_other(left_out):
    attack = {"holder": 5, "behind": 25, "beyond": 35}
    assert left_out("soccer", attack, {"keeper": 20, "last": 45, "other": 30}) == {"beyond"}


def test_nobody_is_offside_in_their_own_half(left_out):
    attack = {"holder": -30, "own half": -1, "over": 1}
    assert left_out("soccer", attack, {"keeper": 50, "last": -10}) == {"over"}


def test_nobody_is_offside_behind_the_ball(left_out):
    assert left_out("soccer", {"holder": 40, "behind": 38, "ahead": 42}, BACK_LINE) == {"ahead"}


def test_a_keeper_off_camera_is_the_last_defender(left_out):
    attack = {"holder": 5, "between": 25, "beyond": 31}
    assert left_out("soccer", attack, BACK_LINE | {"keeper": None}) == {"beyond"}


def test_a_whole_team_includes_its_keeper_even_if_none_is_named(left_out):
    defence = {f"back {at}": 10 + at for at in range(10)} | {"deepest": 50}
    assert left_out("soccer", {"holder": 5, "beyond": 25}, defence) == {"beyond"}


def test_a_restart_lifts_offside_in_soccer_only(left_out):
    attack = {"holder": 5, "beyond": 40}
    assert left_out("soccer", attack, BACK_LINE, restart=True) == set()
    assert left_out("rugby", attack, BACK_LINE, restart=True) == {"beyond"}


@pytest.mark.parametrize("sport", ["soccer", "rugby"])
def test_the_holder_is_never_offside_and_the_rule_can_be_switched_off(left_out, sport):
    attack = {"holder": 41, "beyond": 45}
    assert left_out(sport, attack, BACK_LINE, ball=40) == {"beyond"}
    assert left_out(sport, attack, BACK_LINE, ball=40, offside=False) == set()


def test_rugby_offside_is_ahead_of_the_ball_in_either_half(left_out):
    attack = {"holder": -20, "behind": -25, "level": -20, "ahead": -19.9}
    assert left_out("rugby", attack, BACK_LINE) == {"ahead"}


def test_ultimate_leaves_out_the_thrower_and_one_marker_within_three_metres(left_out):
    attack = {"thrower": 0, "dump": -1, "deep": 40}
    assert left_out("ultimate", attack, {"second": 2.9, "marker": 2}) == {"thrower", "marker"}
    assert left_out("ultimate", attack, {"gone": None, "marker": 3}) == {"thrower", "marker"}
    assert left_out("ultimate", attack, {"poach": 3.1}) == {"thrower"}
    assert left_out("ultimate", attack, {"near": 1}, holder=None) == set()


def test_basketball_leaves_nobody_out(left_out):
    assert left_out("basketball", {"holder": 0, "ahead": 12}, {"near": 1, "far": 5}) == set()
