"""Every frame that kloppy reads from a provider's sample, we read alike."""

import json

import msgspec
import numpy as np
import pytest
from kloppy import (
    hawkeye,
    metrica,
    pff,
    secondspectrum,
    signality,
    skillcorner,
    sportec,
    statsperform,
    tracab,
)

from models.domain.match import nearest
from testkit.provider_files.samples import SAMPLES
from tests.services.readers.reading import recording

# kloppy's loader in the provider's own coordinates, from the tracking and meta files.
LOADERS = {
    "tracab": lambda t, m: tracab.load(*m, *t, coordinates="tracab"),
    "secondspectrum": lambda t, m: secondspectrum.load(
        m[0], *t, m[1], coordinates="secondspectrum"
    ),
    "skillcorner": lambda t, m: skillcorner.load(*m, *t, coordinates="skillcorner"),
    "pff": lambda t, m: pff.load_tracking(*m, *t, coordinates="pff"),
    "statsperform": lambda t, m: statsperform.load_tracking(
        *m, *t, coordinates="sportvu", pitch_length=105, pitch_width=68
    ),
    "signality": lambda t, m: signality.load(m[0], t, m[1], coordinates="signality"),
    "hawkeye": lambda t, m: hawkeye.load(t[:1], t[1:], coordinates="hawkeye"),
    "sportec": lambda t, m: sportec.load_tracking(*m, *t, coordinates="sportec"),
    "metrica_epts": lambda t, m: metrica.load_tracking_epts(*m, *t, coordinates="metrica"),
}
# Scale and shift to metres from the centre.
AXES = {
    "tracab": (0.01, 0),
    "statsperform": ((1, -1), (-52.5, 34)),
    "metrica_epts": ((105, -68), (-52.5, 34)),
}
NAMES = [
    *("tracab", "tracab json", "tracab meta 2", "tracab meta 3", "tracab meta 4", "secondspectrum"),
    *("skillcorner_timestamp", "skillcorner new", "pff 3812", "pff 10517", "statsperform xml"),
    *("signality", "hawkeye", "sportec referee", "epts", "epts empty values"),
]


def shortened(name, tracking):
    """kloppy takes long over the two large samples."""
    if name == "skillcorner_timestamp":
        return [tracking[0][: tracking[0].index(b', {"possession', 500_000)] + b"]"]
    if name == "hawkeye":
        ball, people = msgspec.json.decode(tracking[1]), msgspec.json.decode(tracking[3])
        del ball["samples"]["ball"][30:], people["samples"]["people"][30 * 25 :]
        return [json.dumps(part).encode() for part in (ball, people)]
    return tracking


def xy(point):
    return (point.x, point.y) if point else (np.nan, np.nan)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", NAMES)
def test_the_same_positions_clock_and_possession(name, monkeypatch):
    monkeypatch.setattr(
        "services.readers.providers.pff._unsmooth", lambda frame: None
    )  # as kloppy does
    sample = SAMPLES[name]
    tracking, meta = ([p.read_bytes() for p in sample.paths(role)] for role in ("tracking", "meta"))
    tracking = shortened(name, tracking)
    ours, _ = recording(sample.provider, tracking, meta)
    theirs = LOADERS[sample.provider](tracking, meta)
    scale, shift = AXES.get(sample.provider, (1, 0))
    columns = {(player.team, player.shirt): at for at, player in enumerate(ours.players)}
    anonymous = np.array([player.anonymous for player in ours.players])

    assert len(theirs.frames) > 5
    for frame in theirs.frames:
        rows = np.flatnonzero(ours.period == frame.period.id)
        row = rows[nearest(ours.time[rows], frame.timestamp.total_seconds())]
        assert ours.time[row] == pytest.approx(frame.timestamp.total_seconds(), abs=2e-3)
        # kloppy turns PFF's extra time round; we keep the file's axes.
        turn = -1 if sample.provider == "pff" and frame.period.id > 2 else 1
        named, unnamed = np.full((len(ours.players), 2), np.nan), []
        for player, data in frame.players_data.items():
            point = turn * np.array(xy(data.coordinates), float) * scale + shift
            if player.jersey_no is None:
                unnamed.append(point[0])
            elif not np.isnan(point[0]):
                named[columns[str(player.team.ground), player.jersey_no]] = point
        np.testing.assert_allclose(ours.positions[row, ~anonymous], named[~anonymous], atol=1e-3)
        others = np.sort(ours.positions[row, anonymous, 0])
        np.testing.assert_allclose(others[~np.isnan(others)], sorted(unnamed), atol=1e-3)
        ball = turn * np.array(xy(frame.ball_coordinates), float) * scale + shift
        np.testing.assert_allclose(ours.ball[row], ball, atol=1e-3)
        # Two samples name no team in a whole period, so their possession is left to be inferred.
        if frame.ball_owning_team and name not in ("signality", "skillcorner new"):
            assert ours.possession[row] == (str(frame.ball_owning_team.ground) == "away")


def test_pffs_smoothing_across_the_break_is_undone():
    [path] = SAMPLES["pff 10517"].paths("tracking")
    ours, _ = recording("pff", path.read_bytes())
    keeper = [player.id for player in ours.players].index("Home_23")
    # Smoothed, he stands 13 m from the centre as the second half begins.
    assert ours.positions[ours.period == 2, keeper, 0].min() > 30
