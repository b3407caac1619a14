"""The ball of a whole match, by any method."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from types import MappingProxyType
from typing import Literal

import numpy as np
import polars as pl

from models.ball.causal import causal_track
from models.ball.flight import flight_track
from models.ball.gaps import between, onward
from models.ball.handler import handler_track
from models.ball.play import BallTrack, PeriodTracks, Touches, find_touches, known
from models.ball.retiming import retimed
from models.domain.coding_options import EventClass
from models.domain.event_classes import class_table, classify, unknown_types
from models.domain.match import Frames, Match, Player, Recording, period_slices, team_indices
from models.domain.pitch import Pitch
from models.domain.quality import Quality, quoted_list
from models.domain.types import NOBODY
from models.sports import SPORTS, SportName

Method = Literal["flight", "handler"]
Classes = Mapping[str, EventClass]

_NONE: Classes = MappingProxyType({})
EVENT_REACH = 5.0  # s outside a period's frames within which an event still counts


def _periods(
    frames: Frames | Recording,
    players: list[Player],
    events: pl.DataFrame,
    sport: SportName,
    pitch: Pitch,
    classes: Classes,
) -> Iterator[tuple[slice, PeriodTracks, Touches]]:
    events = events.with_columns(classify(events, class_table(SPORTS[sport], classes)))
    for period, rows in period_slices(frames.period):
        time, positions = frames.time[rows], np.ascontiguousarray(frames.positions[rows])
        near = pl.col("start_time").is_between(time[0] - EVENT_REACH, time[-1] + EVENT_REACH)
        own = events.filter(near, period=period).sort("start_time", maintain_order=True)
        play = PeriodTracks(time, positions, team_indices(players), pitch, SPORTS[sport].ball)
        yield rows, play, find_touches(own, players)


def _estimate(play: PeriodTracks, touches: Touches, method: Method, causal: bool) -> BallTrack:
    if causal:
        follows = method == "flight"
        return causal_track(play, touches if follows else touches[touches.handles], follows)
    if method == "handler":
        return handler_track(play, touches)
    return flight_track(play, retimed(play, touches))


def as_sent(events: pl.DataFrame) -> pl.DataFrame:
    """The events without what preparation learnt from a tracked ball."""
    if "to_inferred" in events.columns:
        events = events.with_columns(pl.when(~pl.col("to_inferred").fill_null(False)).then("to"))
    return events.with_columns(start_time="original_start_time", end_time="original_end_time")


def _match_periods(match: Match, classes: Classes) -> Iterator[tuple[slice, PeriodTracks, Touches]]:
    info, classes = match.info, {**match.info.event_classes, **classes}
    return _periods(
        match.frames, info.players, as_sent(match.events), info.sport, info.pitch, classes
    )


def reconstruct(
    match: Match, method: Method = "flight", causal: bool = False, classes: Classes = _NONE
) -> BallTrack:
    """From the players and the events alone. A tracked ball plays no part."""
    track = BallTrack.unknown(len(match.frames))
    for rows, play, touches in _match_periods(match, classes):
        track.put(rows, _estimate(play, touches, method, causal))
    return track


def causal(match: Match) -> BallTrack:
    """Each frame's ball from that frame and what came before it, as a forecast's input must be."""
    return reconstruct(match, causal=True)


def as_stored(frames: Frames) -> BallTrack:
    """A tracked ball, with its gaps."""
    seen = known(frames.ball)
    uncertainty = np.where(seen, 0, np.nan).astype(np.float32)
    return BallTrack(frames.ball, frames.holder, frames.possession, uncertainty, seen, seen & False)


def fill_gaps(
    match: Match, method: Method = "flight", causal: bool = False, classes: Classes = _NONE
) -> BallTrack:
    """The tracked ball where there is one, and the reconstruction between."""
    track, reach = BallTrack.unknown(len(match.frames)), SPORTS[match.info.sport].reach
    for rows, play, touches in _match_periods(match, classes):
        own, part = match.frames[rows], track[rows]
        seen = known(own.ball)
        if method == "handler":
            part.put(slice(None), _estimate(play, touches, method, causal))
        elif causal:
            part.put(slice(None), onward(play, touches, own.ball, reach))
        else:
            filled, seen = between(play, touches, own.ball, reach)
            part.put(slice(None), filled)
        part.put(seen, as_stored(own[seen]))
        unsaid = (part.possession == NOBODY) & (not causal)
        part.possession[unsaid] = own.possession[unsaid]
    return track


def with_gaps_filled(match: Match) -> tuple[Match, BallTrack]:
    """The match with a ball wherever play goes on, and the track that says which frames are new."""
    frames, filled = match.frames, fill_gaps(match)
    new, track = filled.reconstructed & filled.in_play, BallTrack.unknown(len(frames))
    track.put(slice(None), as_stored(frames))
    track.put(new, filled[new])
    if not new.any():
        return match, track
    quality = match.info.quality.model_copy(deep=True)
    if "possession" not in quality.root:  # the provider's
        said = frames.possession != NOBODY
        track.holder[said & (track.possession != frames.possession)] = NOBODY
        track.possession[said] = frames.possession[said]
    frames = replace(frames, ball=track.ball, holder=track.holder, possession=track.possession)
    playable = int(frames.playable(match.info.players).sum())
    for subject, left in (("ball", (~known(track.ball)).sum()), ("maps", len(frames) - playable)):
        if finding := quality.root.pop(subject, None):
            quality.note(subject, "missing", int(left), finding.detail)
    quality.note(
        "ball_filled", "inferred", int(new.sum()), "frames between those of a tracked ball"
    )
    changes = {"ball": "reconstructed", "ball_filled": True, "playable_frames": playable}
    return Match(
        match.info.model_copy(update=changes | {"quality": quality}), frames, match.events
    ), track


def restore(
    recording: Recording, sport: SportName, pitch: Pitch, classes: Classes, quality: Quality
) -> Recording:
    """A recording that has no ball, with one if its events allow."""
    events, track = recording.events, BallTrack.unknown(len(recording.time))
    unknown = unknown_types(events, class_table(SPORTS[sport], classes))
    names = quoted_list(list(unknown))
    detail = f"events not used for the ball: {names}; options.event_classes sets them"
    quality.note("event_classes", "missing", sum(unknown.values()), detail)
    for rows, play, touches in _periods(
        recording, recording.players, events, sport, pitch, classes
    ):
        track.put(rows, _estimate(play, touches, "flight", causal=False))
    if not track.reconstructed.any():
        return recording
    detail = "frames with a ball, a holder and possession from the events, by the flight method"
    quality.note("ball_reconstructed", "inferred", int(track.reconstructed.sum()), detail)
    if recording.possession is not None:
        return replace(recording, ball=track.ball)
    return replace(recording, ball=track.ball, holder=track.holder, possession=track.possession)
