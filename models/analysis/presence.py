"""When each player was on the pitch, and where in the team they stood."""

import numpy as np
import polars as pl

from models.domain.actions import action_is, outcome_is
from models.domain.match import Frames, Match, period_slices, player_indices, team_indices
from models.domain.sport import Sport
from models.domain.types import NOBODY, TEAMS, Flags, Times

FEWEST_FRAMES = 20  # to give a role
ROLE_SAMPLES = 5000


def frame_seconds(frames: Frames) -> Times:
    """Give the time from each frame to the next. A period's last frame has none."""
    return np.where(np.diff(frames.period, append=0) == 0, np.diff(frames.time, append=0), 0)


def _by_tracking(match: Match, sport: Sport) -> Flags:
    """A player is on while tracked, and between sightings unless the team is full without them."""
    frames, players = match.frames, match.info.players
    present = ~np.isnan(frames.positions[..., 0])
    teams = team_indices(players)
    named = np.array([not player.anonymous for player in players])
    short = [present[:, named & (teams == side)].sum(1) < sport.team_size for side in (0, 1)]
    on = present.copy()
    for _, rows in period_slices(frames.period):
        own = present[rows]
        for column in np.flatnonzero(own.any(0)):
            seen = np.flatnonzero(own[:, column]) + rows.start
            on[seen[0] : seen[-1], column] |= short[teams[column]][seen[0] : seen[-1]]
    return on


def _substitutions(events: pl.DataFrame) -> pl.DataFrame:
    """Where a feed does not name who came on, it is taken to be whoever first acts next."""
    changes = events.with_row_index().filter(action_is("substitution")).to_dicts()
    debuts = (
        events.with_row_index().drop_nulls("from").unique("from", keep="first", maintain_order=True)
    )
    for change in changes:
        taken = [other["to"] for other in changes if other["to"]]
        later = debuts.filter(pl.col("index") > change["index"], ~pl.col("from").is_in(taken))
        change["to"] = (
            change["to"] or later.filter(pl.col("team") == change["team"])["from"].first()
        )
    return pl.DataFrame(changes, events.schema)


def _by_events(match: Match) -> Flags:
    """Freeze frames name only who acts, so substitutions and red cards say who was on."""
    frames, players = match.frames, match.info.players
    on = np.ones((len(frames), len(players)), np.bool_)
    leaving = match.events.filter(action_is("substitution") | outcome_is("red_card"))
    for events, column, joins in (
        (_substitutions(match.events), "to", True),
        (leaving, "from", False),
    ):
        who = player_indices(events[column], players)
        for player, (period, time) in zip(who, events["period", "start_time"].rows(), strict=True):
            if player != NOBODY:
                after = (frames.period > period) | (
                    (frames.period == period) & (frames.time > time)
                )
                on[:, player] &= after == joins
    return on


def on_pitch(match: Match, sport: Sport) -> Flags:
    """Flag, as frames × players, those who were playing, whether or not they were seen."""
    return _by_events(match) if match.info.snapshots else _by_tracking(match, sport)


def find_roles(match: Match, sport: Sport, keeper: Flags) -> pl.Series:
    """Name each player's role from how far forward they stood, against their outfield teammates."""
    players, roles = match.info.players, sport.roles
    live = np.flatnonzero(match.frames.in_play)
    frames = match.frames[live[:: len(live) // ROLE_SAMPLES + 1]]
    teams = team_indices(players)
    named = np.array([not player.anonymous for player in players])
    found: list[str | None] = ["keeper" if own else None for own in keeper]
    for side in range(len(TEAMS)):
        columns = np.flatnonzero((teams == side) & ~keeper & (named | (not match.info.snapshots)))
        rows = (frames.possession != 1 - side) | roles.in_defence_too
        forward = frames.home_direction[rows, None] * (1 - 2 * side)
        advance = np.ma.masked_invalid(frames.positions[rows][:, columns, 0] * forward)
        if not match.info.snapshots:
            advance -= advance.mean(1)[:, None]
        counts = advance.count(0) * named[columns]
        enough = counts >= FEWEST_FRAMES
        if enough.sum() <= len(roles.names):
            continue
        depth, weights = advance.mean(0).data[enough], counts[enough]
        depth = depth - np.average(depth, weights=weights)
        depth /= max(np.sqrt(np.average(depth**2, weights=weights)), 1e-6)
        for column, place in zip(columns[enough], np.searchsorted(roles.cuts, depth), strict=True):
            found[column] = roles.names[place]
    return pl.Series("role", found, pl.String)
