"""A simulated rugby match as a club would have it: GPS files and Sportscode XML, and no ball."""

import datetime
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree

import numpy as np
import polars as pl

from models.domain.geography import survey, to_degrees
from models.domain.match import Recording, period_slices, team_indices
from models.domain.options import Place
from models.domain.types import NOBODY, TEAMS, Team, Times
from models.simulation import simulate

# A made-up ground of 100 × 70 m, in the Southern Ocean.
CORNERS = (
    Place(lat=-50.0004972, lon=99.9996402),
    Place(lat=-50.0000477, lon=100.0008481),
    Place(lat=-49.9995028, lon=100.0003598),
    Place(lat=-49.9999523, lon=99.9991519),
)
KICK_OFF = datetime.datetime(2025, 3, 1, 15, tzinfo=datetime.UTC)
HALF_TIME = 600.0  # s, spent out of the satellites' sight
VIDEO_AT_KICK_OFF = 83.0  # s
CLIP_LEAD = 2.0  # s
GPS_NOISE = 0.3  # m, wandering slowly
CODING_NOISE = 0.3  # s
CONTACT = 2.0  # m between a tackler and the carrier


@dataclass(frozen=True)
class RugbyUpload:
    tracking: dict[str, bytes]  # Catapult files by name
    events: bytes
    options: dict[str, Any]
    truth: Recording


def _catapult(name: str, seconds: Times, degrees: Times) -> bytes:
    start = KICK_OFF + datetime.timedelta(seconds=seconds[0])
    titles = [
        "# Simulated : this is no real match",
        f"# Reference time : {start:%d.%m.%Y %H:%M:%S} UTC",
        f"# CentisecTime : {round(start.timestamp() * 100)}",
        f'# Athlete: "{name}"',
    ]
    stamps = pl.Series((KICK_OFF.timestamp() + seconds) * 1000).cast(pl.Int64)
    table = pl.DataFrame(
        {
            "Timestamp": stamps.cast(pl.Datetime("ms")).dt.strftime("%d.%m.%Y %H:%M"),
            "Seconds": (seconds - seconds[0]).round(2),
            "Latitude": degrees[:, 1].round(7),
            "Longitude": degrees[:, 0].round(7),
        }
    )
    return "\n".join([*titles, table.write_csv(separator=";")]).encode()


def _coded(match: Recording, clock: Times) -> list[tuple[float, str, int, int]]:
    """The time after kick-off, code, player and period of everything that an analyst would note."""
    index, teams = {p.id: at for at, p in enumerate(match.players)}, team_indices(match.players)
    starts = {period: clock[rows.start] for period, rows in period_slices(match.period)}
    coded = [
        (starts[period] + time, kind.title(), index[player], period)
        for time, kind, player, period in match.events[
            "start_time", "type", "from", "period"
        ].rows()
    ]
    holder = np.asarray(match.holder)
    for frame in np.flatnonzero((holder[:-8] == NOBODY) & (holder[1:-7] != NOBODY)) + 8:
        carrier, period = int(holder[frame]), int(match.period[frame])
        if carrier != NOBODY:
            apart = np.linalg.norm(match.positions[frame] - match.ball[frame], axis=1)
            rival = int(np.where(teams == teams[carrier], np.inf, apart).argmin())
            coded.append((clock[frame], "Carry", carrier, period))
            coded += [(clock[frame], "Tackle", rival, period)] * int(apart[rival] < CONTACT)
    return sorted(coded)


def _sportscode(clips: list[tuple[float, str, dict[str, str]]]) -> bytes:
    def add(parent: ElementTree.Element, tag: str, **children: object) -> ElementTree.Element:
        element = ElementTree.SubElement(parent, tag)
        for name, text in children.items():
            ElementTree.SubElement(element, name).text = str(text)
        return element

    root = ElementTree.Element("file")
    instances = add(root, "ALL_INSTANCES")
    for number, (start, code, labels) in enumerate(clips, 1):
        times = {"start": f"{start:.2f}", "end": f"{start + 2 * CLIP_LEAD:.2f}"}
        instance = add(instances, "instance", ID=number, **times, code=code)
        for group, text in labels.items():
            add(instance, "label", group=group, text=text)
    ElementTree.indent(root, "")
    return ElementTree.tostring(root, encoding="unicode").encode("utf-16")


def rugby_upload(
    seconds: float, seed: int = 0, teams: tuple[Team, ...] = TEAMS, periods: int = 1
) -> RugbyUpload:
    """For the `catapult` provider. `seconds` of play in each period; only `teams` wear GPS."""
    match, rng = simulate("rugby", seconds, seed=seed, periods=periods), np.random.default_rng(seed)
    clock = match.time + (match.period - 1) * (seconds + HALF_TIME)
    matrix, names, tracking = to_degrees(*survey(CORNERS)), [], {}
    for at, player in enumerate(match.players):
        names.append(f"Player {player.id.rpartition('_')[2]}")
        knots = np.arange(0, clock[-1] + 10, 10)
        noise = [np.interp(clock, knots, rng.normal(0, GPS_NOISE, len(knots))) for _ in "xy"]
        degrees = (match.positions[:, at] + np.column_stack(noise)) @ matrix[:2] + matrix[2]
        late = int(rng.integers(5)) * (at > 0)  # no two units start at once
        if player.team in teams:
            tracking[f"{player.id}.csv"] = _catapult(names[at], clock[late:], degrees[late:])
    clips = []
    for time, code, at, period in _coded(match, clock):
        start = VIDEO_AT_KICK_OFF + time - CLIP_LEAD + rng.normal(0, CODING_NOISE)
        labels = {"Team": match.players[at].team.title(), "Player": names[at], "Half": f"{period}"}
        clips.append((start, code, labels))
    options = {
        "pitch_corners": [corner.model_dump() for corner in CORNERS],
        "clip_lead": CLIP_LEAD,
        "video_offset": -VIDEO_AT_KICK_OFF,
    }
    return RugbyUpload(tracking, _sportscode(clips), options, match)
