"""The sections on runs and passes, for one team's matches or for both teams of one."""

from collections.abc import Callable, Sequence

import polars as pl

from services.rendering.report import cards
from services.rendering.report.charts import MOST_PATHS, runs_map
from services.rendering.report.document import (
    Block,
    Card,
    Cards,
    Paragraph,
    ReportTable,
    Section,
    TableCell,
)
from services.rendering.report.reported_match import MatchSide, Row, rows_of
from services.rendering.wording import counted, sentence

# A team is the sides that it played as, one for each match of the report.
Sides = Sequence[MatchSide]
ABREAST = 3
SAME_MOVE = 5.0  # s within which two of a player's runs, or two passes, would show the same play
SPEED = pl.when(pl.col("top_speed") <= cards.FASTEST).then("top_speed")


def top_speed(runs: pl.DataFrame) -> str:
    speed = runs.select(SPEED.max()).item()
    return "–" if speed is None else f"{3.6 * speed:.0f} km/h"


def named_runs(sides: Sides) -> pl.DataFrame | None:
    """Give the team's runs, each with its maker's `name` if that is known."""
    if (runs := rows_of(sides, "runs")) is None:
        return None
    names = [sides[at].match.words.known(own) for at, own in runs["side_index", "player"].rows()]
    return runs.with_columns(name=pl.Series(names, dtype=pl.String))


def _distinct(rows: pl.DataFrame, time: str, count: int) -> list[Row]:
    """Take the first rows that each show another piece of play."""
    chosen: list[Row] = []
    for row in rows.iter_rows(named=True):
        if len(chosen) == count:
            break
        same = [own for own in chosen if own["side_index"] == row["side_index"]]
        if all(o["period"] != row["period"] or abs(o[time] - row[time]) > SAME_MOVE for o in same):
            chosen.append(row)
    return chosen


def _best(
    teams: Sequence[Sides],
    ranked: Callable[[Sides], pl.DataFrame | None],
    time: str,
    card: Callable[[MatchSide, Row], Card],
) -> list[Block]:
    """Give each team's best rows as pictures. A report on one team has room for twice as many."""
    blocks: list[Block] = []
    for sides in teams:
        if (rows := ranked(sides)) is None:
            continue
        chosen = _distinct(rows, time, ABREAST * (2 if len(teams) == 1 else 1))
        drawn = [card(sides[row["side_index"]], row) for row in chosen]
        title = sides[0].name if len(teams) > 1 else ""
        if drawn:
            blocks.append(Cards(drawn, ABREAST, title, sides[0].colour))
        else:
            blocks.append(Paragraph(f"None stands out for {sides[0].name}."))
    return blocks if any(isinstance(block, Cards) for block in blocks) else []


def _open_play_runs(sides: Sides) -> pl.DataFrame | None:
    runs = rows_of(sides, "runs")
    return None if runs is None else runs.filter(~pl.col("set_piece").fill_null(False))


def _valued_runs(sides: Sides) -> pl.DataFrame | None:
    runs = _open_play_runs(sides)
    return None if runs is None else runs.filter(pl.col("value") > 0).sort("value", descending=True)


def best_runs(teams: Sequence[Sides]) -> Section:
    words = teams[0][0].match.words
    lead = (
        f"The runs off the {words.terms.ball}, in open play, that offered the most threat or "
        "opened it for a teammate (purple ring). Each picture shows everyone as the run began."
    )
    return Section("Best runs", lead, _best(teams, _valued_runs, "start", cards.run_card))


def _run_types_table(sides: Sides, runs: pl.DataFrame) -> ReportTable:
    words = sides[0].match.words
    has_ball = bool(runs["found"].count())
    rows = []
    groups = sorted(runs.group_by("type", maintain_order=True), key=lambda group: -len(group[1]))
    for (kind,), own in groups:
        makers = (
            own.drop_nulls("name").group_by("name").len().sort(-pl.col("len").cast(int), "name")
        )
        most = ", ".join(f"{name} ({count})" for name, count in makers.head(3).rows())
        figures = [
            str(len(own)),
            *[str(own["found"].sum())] * has_ball,
            f"{own.select(pl.mean('distance')).item():.0f} m",
            top_speed(own),
        ]
        rows.append([TableCell(sentence(words.run_type(kind)), most), *map(TableCell, figures)])
    header = ["Type, and who made the most", "Runs", *["Found by a pass"] * has_ball]
    return ReportTable([*header, "Average length", "Top speed"], rows)


def run_habits(sides: Sides) -> Section:
    """Say all that needs no opponents: the runs' types, their makers and their paths."""
    title = f"Runs by {sides[0].name}"
    if (runs := named_runs(sides)) is None or not len(runs):
        return Section(title)
    fastest = runs.sort(SPEED, descending=True, nulls_last=True)
    forward = ~pl.col("type").is_in(["dropping", "across", "pulling_wide", "coming_short"])
    maps = [
        Card(runs_map(sides, own), name, which, colour=sides[0].colour)
        for name, own in (
            ("Forward runs", fastest.filter(forward)),
            ("Runs back and across", fastest.filter(~forward)),
        )
        for which in [
            f"The fastest {MOST_PATHS} of {len(own):,}"
            if len(own) > MOST_PATHS
            else counted(len(own), "run")
        ]
    ]
    lead = "The team attacks from left to right."
    if not runs["found"].count():
        lead += f" With no {sides[0].match.words.terms.ball}, runs made while defending count too."
    return Section(title, lead, [Cards(maps, 2), _run_types_table(sides, runs)])


def fastest_runs(teams: Sequence[Sides]) -> Section:
    def ranked(sides: Sides) -> pl.DataFrame | None:
        runs = rows_of(sides, "runs")
        return None if runs is None else runs.sort(SPEED, descending=True, nulls_last=True)

    lead = "Each picture shows everyone as the run began."
    return Section("Fastest runs", lead, _best(teams, ranked, "start", cards.run_card))


def open_play_passes(sides: Sides) -> pl.DataFrame | None:
    passes = rows_of(sides, "passes")
    return None if passes is None else passes.filter(pl.col("set_piece").is_null())


def best_passes(teams: Sequence[Sides]) -> Section:
    def ranked(sides: Sides) -> pl.DataFrame | None:
        if (passes := open_play_passes(sides)) is None:
            return None
        gained = passes.filter("completed", pl.col("value_added") >= cards.WORTH_NAMING)
        return gained.sort("value_added", descending=True)

    lead = "The completed passes in open play that raised the threat the most."
    return Section("Best passes", lead, _best(teams, ranked, "time", cards.pass_card))


def missed_options(teams: Sequence[Sides]) -> Section:
    def ranked(sides: Sides) -> pl.DataFrame | None:
        if (passes := open_play_passes(sides)) is None:
            return None
        # A pass that came off as well as the other might have is no miss to show a player.
        no_better = pl.col("value_added").fill_null(0) < pl.col("best_value") / 2
        missed = passes.filter("passed_over", no_better)
        return missed.sort("missed", descending=True)

    lead = (
        "The pass that was played (solid), beside a much better one that was likely to arrive "
        "(dashed). The data cannot show which way the passer faced, so watch the video first."
    )
    return Section("Missed options", lead, _best(teams, ranked, "time", cards.missed_card))
