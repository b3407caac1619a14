"""The most dangerous moment of each attack, and the flow of threat over a match."""

import numpy as np
import polars as pl

from models.analysis.naming import as_rows, ids_of, rounded
from models.analysis.on_ball import OnBall, is_attempt
from models.analysis.passes import picked
from models.analysis.rows import MomentRow
from models.domain.actions import is_goal
from models.domain.match import MatchInfo
from models.domain.params import Params
from models.domain.sport import Sport
from models.domain.types import TEAMS
from models.space.pass_options import LIKELY, best_of, pass_options

SHORTEST_ATTACK = 1.0  # s; a briefer one counts only if it has a shot
LOGGED_AFTER = 5.0  # s after an attack's last frame within which a shot with no frame is its own


def _shots(attacks: pl.DataFrame, acted: pl.DataFrame, on_ball: OnBall) -> pl.DataFrame:
    """Give each attack's goal, or else its last shot."""
    exact = pl.DataFrame({"frame": on_ball.rows, "exact_time": on_ball.frames.time})
    shots = acted.filter(is_attempt).join(exact, "frame", "left")
    shots = shots.select(
        "period",
        "side",
        shot_time=pl.coalesce("exact_time", "start_time"),
        shooter="from",
        goal=is_goal,
    )
    found = shots.sort("shot_time").join_asof(
        attacks.select("period", "side", "attack", "start", "end").sort("start"),
        left_on="shot_time",
        right_on="start",
        by=["period", "side"],
        check_sortedness=False,
    )
    found = found.filter(pl.col("shot_time") <= pl.col("end") + LOGGED_AFTER)
    found = found.sort("goal", "shot_time").unique("attack", keep="last")
    return found.select("attack", "shot_time", "shooter", "goal")


def moments_table(
    match: MatchInfo,
    on_ball: OnBall,
    acted: pl.DataFrame,
    sport: Sport,
    params: Params,
    knows_shots: bool,
) -> pl.DataFrame:
    """Unless it `knows_shots`, any attack may have had one, so its outcome is left null."""
    frames = on_ball.frames
    samples = pl.DataFrame(
        {
            "attack": on_ball.attack,
            "period": frames.period,
            "time": frames.time,
            "side": frames.possession,
            "threat": on_ball.threat,
            "goes_on": np.append(np.diff(on_ball.stretch) == 0, False),
        }
    ).with_row_index("sample")
    attacks = samples.group_by("attack", maintain_order=True).agg(
        pl.col("period", "side").first(),
        pl.col("sample", "time", "threat").get(pl.col("threat").arg_max()),
        start=pl.col("time").first(),
        end=pl.col("time").last(),
        lost=pl.col("goes_on").last(),
    )
    attacks = attacks.join(_shots(attacks, acted, on_ball), "attack", "left", maintain_order="left")
    shot = pl.col("shot_time").is_not_null()
    attacks = attacks.filter(shot | (pl.col("end") - pl.col("start") >= SHORTEST_ATTACK))

    at = attacks["sample"].to_numpy().astype(np.intp)
    peaks = frames[at]
    options = pass_options(peaks.scenes(match.players), sport, params)
    reachable = peaks.seen & ~options.offside & (options.completion >= LIKELY)
    free = best_of(options.completion * options.threat_there, reachable)
    outcome = pl.when("goal").then(pl.lit("goal")).when(shot).then(pl.lit("shot"))
    no_shot = pl.when("lost").then(pl.lit("lost")).otherwise(pl.lit("stopped"))
    table = attacks.with_columns(
        id=pl.int_range(pl.len()),
        frame=on_ball.rows[at],
        team=pl.Series(TEAMS).gather(peaks.possession),
        player=ids_of(peaks.holder, match),
        x=peaks.ball[:, 0],
        y=peaks.ball[:, 1],
        free_player=ids_of(free, match),
        free_threat=picked(options.threat_there, free),
        free_completion=picked(options.completion, free),
        free_value=picked(options.value, free),
        set_piece=peaks.set_piece | ~peaks.in_play,
        outcome=outcome.when(knows_shots).then(no_shot),
    )
    return as_rows(table, MomentRow, match)


def threat_series(on_ball: OnBall) -> pl.DataFrame:
    """Give a row for each sampled frame, from which `flow_table` takes steps of any length."""
    frames = on_ball.frames
    columns = {"period": frames.period, "time": frames.time, "side": frames.possession}
    return pl.DataFrame(
        columns | {"threat": on_ball.threat, "worth": on_ball.worth * on_ball.threat}
    )


def flow_table(series: pl.DataFrame, step: float) -> pl.DataFrame:
    """Give a row for every `step` seconds, from each period's first sampled frame to its last."""
    series = series.with_columns(step=(pl.col("time") / step).floor().cast(pl.Int64))
    steps = series.group_by("period").agg(first=pl.min("step"), last=pl.max("step"))
    steps = steps.select("period", step=pl.int_ranges("first", pl.col("last") + 1)).explode("step")
    sides = {team: pl.col("side") == side for side, team in enumerate(TEAMS)}
    sums = series.group_by("period", "step").agg(
        **{team: pl.col("threat").filter(own).max() for team, own in sides.items()},
        **{f"{team}_total": pl.col("worth").filter(own).sum() for team, own in sides.items()},
    )
    table = steps.join(sums, ["period", "step"], "left").fill_null(0).sort("period", "step")
    totals = pl.col("home_total", "away_total").cum_sum()
    return rounded(
        table.select("period", (pl.col("step") * float(step)).alias("time"), *TEAMS, totals)
    )
