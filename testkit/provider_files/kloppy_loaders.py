"""Loads the providers' samples with kloppy."""

import json

import msgspec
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


def shortened(name, tracking):
    """kloppy takes long over the two large samples."""
    if name == "skillcorner_timestamp":
        return [tracking[0][: tracking[0].index(b', {"possession', 500_000)] + b"]"]
    if name == "hawkeye":
        ball, people = msgspec.json.decode(tracking[1]), msgspec.json.decode(tracking[3])
        del ball["samples"]["ball"][30:], people["samples"]["people"][30 * 25 :]
        return [json.dumps(part).encode() for part in (ball, people)]
    return tracking
