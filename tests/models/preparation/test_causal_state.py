"""What is known of a frame at the time, beside what the finished match says."""

from dataclasses import replace

import numpy as np
import pytest

from models.domain.options import Options
from models.domain.types import NOBODY
from models.preparation.causal_state import CausalState
from models.sports import SPORTS
from testkit import koeln
from testkit.data import shared
from testkit.live import agreement, joined, sent_frames, simulated_match


def followed(match, pieces, events=None, **options):
    sport = SPORTS[match.info.sport].on(match.info.pitch)
    state = CausalState(sport, Options(**options), 1, None)
    state.enrol([player.model_copy(update={"keeper": False}) for player in match.info.players])
    if events is not None:
        state.tell(events)
    return joined([live for piece in pieces for live in state.advance(piece)])


@pytest.mark.parametrize("sport", ["soccer", "ultimate"])
def test_no_frame_depends_on_a_later_one_or_on_how_they_are_batched(sport):
    match, chance = simulated_match(sport), np.random.default_rng(0)
    sent = sent_frames(match)
    sent.positions[60:110, 4] = np.nan
    whole = followed(match, [sent], match.events)
    assert whole["error"][70, 4] > 0 and len(set(whole["possession"])) > 1
    singly = followed(match, [sent[at : at + 1] for at in range(len(sent))], match.events)
    for name, expected in whole.items():
        np.testing.assert_array_equal(singly[name], expected, name)
    for cut in chance.integers(5, len(sent), 4):
        other = replace(sent, positions=sent.positions.copy(), ball=sent.ball.copy())
        other.positions[cut:] = chance.uniform(-20, 20, other.positions[cut:].shape)
        other.ball[cut:] = chance.uniform(-60, 60, other.ball[cut:].shape)
        known = match.events.filter(match.events["start_time"] <= sent.time[cut - 1])
        found = followed(match, [other], known)
        assert not np.array_equal(found["velocities"], whole["velocities"])
        for name, expected in whole.items():
            np.testing.assert_array_equal(found[name][:cut], expected[:cut], name)


def test_direction_and_keepers_are_found_at_either_end_unless_they_are_given():
    match = simulated_match()
    sent, truth = sent_frames(match), match.frames.scenes(match.info.players)
    for sign in (1, -1):
        turned = replace(sent, positions=sign * sent.positions, ball=sign * sent.ball)
        found = followed(match, [turned])
        same = found["possession"] == match.frames.possession
        assert same.mean() > 0.6 and (found["direction"] == sign * truth.direction)[same].all()
        assert (found["keeper"] == truth.keeper).all()
    given = followed(match, [sent], home_direction={1: "-x"}, keepers=["Home_5", "Home_99"])
    assert (given["direction"][given["possession"] == 0] == -1).all()
    ids = np.array([player.id for player in match.info.players])
    assert [own for own in ids[given["keeper"][-1]] if own.startswith("Home")] == ["Home_5"]


def test_what_the_provider_says_counts_first():
    match = simulated_match()
    sent = sent_frames(match)
    sent.possession[50] = 1
    sent.in_play[80:90] = 0
    found = followed(match, [sent])
    assert (found["possession"][50:] == 1).all() and (found["possession"][:50] != NOBODY).any()
    assert not found["in_play"][80:90].any() and found["in_play"][90]


def test_live_maps_of_koeln_are_the_finished_matchs():
    found = agreement(koeln.match(shared("data/soccer/koeln-bayern-20min")), events=False)
    assert found["possession"] >= 0.9 and found["mean"] <= 0.02, found
