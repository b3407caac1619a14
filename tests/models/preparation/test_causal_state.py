"""What is known of a frame at the time, beside what the finished match says."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from models.domain.labelling import labelled
from models.domain.match import EVENT_SCHEMA, Player
from models.domain.options import Options
from models.domain.types import NOBODY
from models.preparation.causal_state import CausalState, SentFrames
from models.sports import SPORTS
from testkit.data import shared
from testkit.datasets import koeln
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


@pytest.mark.parametrize(
    ("reached", "logged", "ends"), [(0.48, False, -1), (0.1, True, -1), (0.1, False, 1)]
)
def test_the_ends_change_after_a_score_that_is_seen_or_logged(reached, logged, ends):
    """The home team carries the disc to that share of the length; then the away team has it."""
    sport, time = SPORTS["ultimate"], np.arange(200) / 10
    positions = np.zeros((200, 2, 2), np.float32)
    positions[:, 0, 0] = np.minimum(time / 10, 1) * reached * sport.pitch.length
    positions[:, 1, 1] = 10
    ball = np.where(time[:, None] < 12, positions[:, 0], positions[:, 1])
    state = CausalState(sport, Options(home_direction={1: "+x"}), 1, None)
    state.enrol([Player(id=team, team=team) for team in ("home", "away")])
    if logged:
        rows = [("home", "goal", 1, 10.0), ("away", "pass", 1, 13.0)]
        events = pl.DataFrame(rows, ["team", "type", "period", "start_time"], orient="row")
        events = pl.concat([pl.DataFrame(schema=EVENT_SCHEMA), events], how="diagonal_relaxed")
        state.tell(labelled(events, sport.vocabulary, {}))
    unsaid = np.full(200, NOBODY, np.int8)
    found = joined(state.advance(SentFrames(1, time, positions, ball, unsaid, unsaid, unsaid)))
    home = found["direction"] * (1 - 2 * found["possession"])
    assert (home[:120] == 1).all() and (home[140:] == ends).all()
