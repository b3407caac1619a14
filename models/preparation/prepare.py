"""The steps of preparation, in order."""

from dataclasses import replace

import numpy as np
import polars as pl

from models.ball.reconstruct import as_stored, restore, with_gaps_filled
from models.domain.geography import check_corners
from models.domain.match import (
    ORIGINAL_TIMES,
    BallSource,
    Club,
    Frames,
    Match,
    MatchInfo,
    PeriodInfo,
    Recording,
    nearest,
    period_slices,
)
from models.domain.options import Options
from models.domain.quality import Quality, quoted_list
from models.domain.types import Ints
from models.preparation.direction import home_directions
from models.preparation.keepers import find_keepers
from models.preparation.points import point_starts
from models.preparation.possession import find_possession, find_restarts, on_ball_events
from models.preparation.roles import event_roles
from models.preparation.synchronise import synchronise
from models.preparation.turning import turn_events
from models.preparation.velocities import frame_interval, mend_and_differentiate
from models.sports import SPORTS, SportName

EVENT_REACH = 1.0  # s: an event further than this from any frame has none
COVERAGE_SAMPLES = 2000


def _frames_at(recording: Recording, events: pl.DataFrame, column: str) -> pl.Series:
    periods, times = events["period"].to_numpy(), events[column].to_numpy()
    frames = np.full(len(events), np.nan)
    for period, rows in period_slices(recording.period):
        own = periods == period
        found = rows.start + nearest(recording.time[rows], times[own])
        close = np.abs(recording.time[found] - times[own]) <= EVENT_REACH
        frames[own] = np.where(close, found, np.nan)
    return pl.Series(frames, nan_to_null=True).cast(pl.Int32)


def _place_events(
    recording: Recording, synchronised: pl.DataFrame | None, quality: Quality
) -> pl.DataFrame:
    """The events with their frames, their original times, and the tracking's axes."""
    events = recording.events.with_columns(
        **{kept: pl.col(time) for time, kept in ORIGINAL_TIMES.items()}, to_inferred=False
    )
    if synchronised is not None:
        events = events.with_columns(*synchronised)
    if not recording.snapshots:
        events = events.with_columns(
            start_frame=_frames_at(recording, events, "start_time"),
            end_frame=_frames_at(recording, events, "end_time"),
        )
        events = turn_events(recording, events, quality)
    outside = events["start_frame"].null_count()
    quality.note("event_frames", "missing", outside, "events at a time with no tracking")
    return events


def _note_coverage(recording: Recording, team_size: int, quality: Quality) -> None:
    """Broadcast tracking sees only part of each team."""
    seen = ~np.isnan(recording.positions[:: len(recording.time) // COVERAGE_SAMPLES + 1, :, 0])
    full = team_size * len({player.team for player in recording.players})
    count = seen.sum(1)[seen.any(1)]
    if len(count) and count.mean() < 0.9 * full:
        detail = (
            f"players out of view in a frame, on average: {count.mean():.1f} of {full} are seen"
        )
        quality.note("coverage", "missing", max(1, round(full - count.mean())), detail)


def prepare(recording: Recording, name: SportName, options: Options, quality: Quality) -> Match:
    """Adds what it infers and repairs to `quality`. Spikes are mended in the recording itself."""
    sport = SPORTS[name]
    pitch = options.pitch or recording.pitch or sport.pitch
    corners = recording.pitch_corners or options.pitch_corners
    if corners:
        check_corners(corners, pitch)
    assumed = f"assumed {pitch.length:g} × {pitch.width:g} m; options.pitch sets it"
    quality.note("pitch", "inferred", not (options.pitch or recording.pitch), assumed)

    if recording.snapshots:
        interval, velocities = None, np.zeros(recording.positions.shape, np.float16)
    else:
        interval = frame_interval(recording)
        velocities = mend_and_differentiate(recording, interval or 1, quality).astype(np.float16)
    _note_coverage(recording, sport.team_size, quality)

    ball: BallSource = "none" if np.isnan(recording.ball).all() else "tracked"
    roles, moved = event_roles(recording.events, name, options.event_classes), None
    if options.synchronise and ball == "tracked" and interval and recording.players:
        moved = synchronise(recording, roles, interval, sport.reach, pitch, quality)
        if moved is None:
            roles = roles.with_columns(on_ball=False)
    events = _place_events(recording, moved, quality)
    if ball == "none" and len(events) and not recording.snapshots:
        recording = replace(recording, events=events)
        recording = restore(recording, name, pitch, options.event_classes, quality)
        ball = "none" if np.isnan(recording.ball).all() else "reconstructed"
    elif len(unknown := roles.filter(~pl.col("known"))["type"]):
        names = quoted_list(unknown.unique(maintain_order=True).to_list())
        detail = f"events not used for possession: {names}; options.event_classes sets them"
        quality.note("event_types", "missing", len(unknown), detail)

    on_ball = on_ball_events(recording, events, roles)
    possession, holder = find_possession(recording, on_ball, sport.reach, quality)
    points: Ints = np.zeros(0, np.intp)
    if not (sport.stays_goal_side or recording.snapshots):
        points = point_starts(events.with_columns(roles["class"]))
    direction = home_directions(
        recording, possession, holder, sport, pitch.length, options.home_direction, points, quality
    )
    frames = Frames(
        period=recording.period,
        time=recording.time,
        positions=recording.positions,
        velocities=velocities,
        ball=recording.ball,
        possession=possession,
        holder=holder,
        keepers=find_keepers(recording, direction, sport, pitch.length / 2, options, quality),
        home_direction=direction,
        restart=find_restarts(recording, on_ball),
    )

    playable = int(frames.playable(recording.players).sum())
    quality.note("ball", "missing", int(np.isnan(frames.ball[:, 0]).sum()), "frames with no ball")
    unplayable = "frames with no map: no ball, no possession or an empty team"
    quality.note("maps", "missing", len(frames) - playable, unplayable)
    keepers = set(np.unique(frames.keepers).tolist())
    info = MatchInfo(
        sport=name,
        simulated=recording.simulated,
        ball=ball,
        pitch=pitch,
        pitch_corners=corners,
        frame_rate=round(1 / interval, 3) if interval else None,
        frames=len(frames),
        playable_frames=playable,
        events=len(events),
        periods=[
            PeriodInfo(
                period=period,
                start=frames.time[rows.start],
                end=frames.time[rows.stop - 1],
                frames=rows.stop - rows.start,
                home_direction="+x" if direction[rows.start] > 0 else "-x",
            )
            for period, rows in period_slices(frames.period)
        ],
        snapshots=recording.snapshots,
        teams=recording.teams
        | {
            team: recording.teams.get(team, Club()).model_copy(update={"name": name})
            for team, name in options.team_names.items()
        },
        date=recording.date,
        players=[
            player.model_copy(update={"keeper": index in keepers})
            for index, player in enumerate(recording.players)
        ],
        event_classes=options.event_classes,
        quality=quality,
    )
    match = Match(info, frames, events)
    if options.fill_ball and ball == "tracked" and interval:
        match, track = with_gaps_filled(match)
        if match.info.ball_filled:
            tracks = {"tracked": vars(as_stored(frames)), "ball": vars(track)}
            match = replace(match, ball_tracks=tracks)
    return match
