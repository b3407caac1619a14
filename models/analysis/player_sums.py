"""What each player did in one match, as sums that add up over matches."""

import numpy as np
import polars as pl

from models.analysis.on_ball import OnBall
from models.analysis.presence import find_roles, frame_seconds, on_pitch
from models.analysis.rows import MEASURES
from models.domain.match import Match, player_indices, team_indices
from models.domain.sport import Sport
from models.domain.types import NOBODY, TEAMS, Times
from models.preparation.identities import player_identities, team_identities

LONGEST_STEP = 1.0  # s for which a frame counts as a sighting
UNIDENTIFIED = "Unidentified players"

MINUTES = ("minutes", "minutes_seen", "possession_minutes", "defence_minutes")
COUNTS = ("passes", "passes_completed", "runs")
# A measure's sum is over attacks, passes or runs. Their squares give its interval.
SUMS = [f"{name}_{part}" for name in MEASURES for part in ("total", "squares")]
SUMS_SCHEMA = pl.Schema(
    dict.fromkeys(("player_id", "player", "name", "team", "squad", "sport", "role"), pl.String())
    | dict.fromkeys(("keeper", "identified", "simulated"), pl.Boolean())
    | dict.fromkeys((*MINUTES, *SUMS), pl.Float64())
    | dict.fromkeys(COUNTS, pl.Int64())
)


def _threat_sums(match: Match, on_ball: OnBall) -> dict[str, Times]:
    frames = on_ball.frames
    attacking = frames.possession[:, None] == team_indices(match.info.players)
    holding = frames.holder[:, None] == np.arange(attacking.shape[1])
    worth = on_ball.share * on_ball.worth[:, None]
    order = np.argsort(on_ball.attack, kind="stable")
    starts = np.flatnonzero(np.diff(on_ball.attack[order], prepend=-1))
    sums: dict[str, Times] = {}
    for name, among in (
        ("threat_offered", attacking & ~holding),
        ("threat_on_ball", attacking & holding),
        ("threat_conceded", ~attacking),
    ):
        by_attack = np.add.reduceat((worth * among)[order], starts)
        sums |= {f"{name}_total": by_attack.sum(0), f"{name}_squares": (by_attack**2).sum(0)}
    return sums


def _per_player(match: Match, table: pl.DataFrame, value: pl.Expr) -> Times:
    players = match.info.players
    who = player_indices(table["player"], players)
    values = table.with_columns(value=value.cast(pl.Float64).fill_null(0))["value"].to_numpy()
    return np.bincount(who[who != NOBODY], values[who != NOBODY], len(players)).astype(np.float64)


def _measure(match: Match, table: pl.DataFrame, name: str, value: pl.Expr) -> dict[str, Times]:
    """A measure that no row has a value for is left out, so that it never passes for zero."""
    if not table.select(value.count()).item():
        return {}
    squares = _per_player(match, table, value.cast(pl.Float64) ** 2)
    return {f"{name}_total": _per_player(match, table, value), f"{name}_squares": squares}


def player_sums(
    match: Match,
    match_id: str,
    sport: Sport,
    on_ball: OnBall | None,
    passes: pl.DataFrame | None,
    runs: pl.DataFrame | None,
) -> pl.DataFrame:
    """Give a row of SUMS_SCHEMA for each player, and one for each team's unidentified tracks."""
    info, frames = match.info, match.frames
    teams = team_indices(info.players)
    on = on_pitch(match, sport)
    minutes = frame_seconds(frames) / 60

    def minutes_of(weights: Times, flags: np.ndarray) -> Times:
        return np.array([weights[column].sum() for column in flags.T])

    sums = {"minutes": minutes_of(minutes, on)}
    if not info.snapshots:
        sums["minutes_seen"] = minutes_of(np.minimum(minutes, LONGEST_STEP / 60), frames.seen)
    if on_ball:
        attacking = on_ball.frames.possession[:, None] == teams
        for name, own in (("possession_minutes", attacking), ("defence_minutes", ~attacking)):
            sums[name] = minutes_of(on_ball.seconds / 60, on[on_ball.rows] & own)
        # Off the ball, a freeze frame names nobody.
        if not info.snapshots:
            sums |= _threat_sums(match, on_ball)
    if passes is not None:
        sums["passes"] = _per_player(match, passes, pl.lit(1))
        sums["passes_completed"] = _per_player(match, passes, pl.col("completed"))
        open_play = passes.filter(pl.col("set_piece").is_null())
        sums |= _measure(match, open_play, "pass_value_added", pl.col("value_added"))
        sums |= _measure(match, open_play, "chances_passed_over", pl.col("passed_over"))
    if runs is not None:
        sums["runs"] = _per_player(match, runs, pl.lit(1))
        sums |= _measure(match, runs, "space_opened", pl.col("space_opened"))

    in_goal = np.bincount(frames.keepers[frames.keepers != NOBODY], minlength=len(teams))
    in_view = (~np.isnan(frames.positions[..., 0])).sum(0)
    keeper = 2 * in_goal > in_view
    known, squads = player_identities(info, match_id), team_identities(info, match_id)
    people = []
    for player in info.players:
        squad, own = squads[player.team], known.get(player.id)
        people.append(
            {"player_id": own.id if own else f"{squad.id}:unidentified", "team": player.team}
            | {"name": own.name if own else UNIDENTIFIED, "squad": squad.name}
            | {"player": player.id if own else None, "identified": own is not None}
        )
    table = pl.DataFrame(people).with_columns(
        find_roles(match, sport, keeper),
        keeper=keeper,
        sport=pl.lit(info.sport),
        simulated=info.simulated,
        **sums,
    )
    table = pl.concat([SUMS_SCHEMA.to_frame(), table], how="diagonal_relaxed").cast(SUMS_SCHEMA)
    table = table.filter(pl.col("minutes") > 0)
    named = table.filter("identified")
    if info.snapshots:
        return named
    # These rows keep each team's totals whole. They are nobody, so they have no minutes or rates.
    strangers = table.filter(~pl.col("identified")).group_by("player_id", maintain_order=True)
    pooled = strangers.agg(
        pl.col("name", "team", "squad", "sport", "identified", "simulated").first(),
        *(sum_known(name) for name in (*SUMS, *COUNTS)),
        keeper=pl.lit(False),
    )
    whole = pl.concat([named, pooled], how="diagonal")
    return whole.sort(pl.col("team") != TEAMS[0], maintain_order=True)


def sum_known(name: str) -> pl.Expr:
    """Sum a column within a group, giving null and not 0 where it has no value."""
    return pl.when(pl.col(name).count() > 0).then(pl.col(name).sum()).alias(name)
