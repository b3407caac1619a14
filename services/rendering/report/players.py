"""The section on players: a table for each team, and a sentence on who stood out."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from models.analysis.player_sums import UNIDENTIFIED
from models.analysis.players import PER_MINUTES, RANKED_SEEN, players_table
from services.rendering.legend import printable
from services.rendering.report.document import Block, Paragraph, ReportTable, Section, TableCell
from services.rendering.report.reported_match import Row, rows_of
from services.rendering.report.sections import Sides
from services.rendering.wording import LONGEST_NAME, MatchWording, listed

NOTHING = "–"
NOTABLE = 0.05  # A smaller total of threat makes nobody stand out.
_BETTER_PASS = "Better pass on: passes made while a much better one was likely to arrive."


class Measure(NamedTuple):
    header: str
    meaning: str
    leader: str | None  # This says what the best of them did; None if it is no merit.


def _measures(words: MatchWording) -> dict[str, Measure]:
    ball = words.terms.ball
    return {
        "threat_offered": Measure(
            "Threat offered",
            f"the danger that lay with the player off the {ball}",
            f"offered the most threat off the {ball}",
        ),
        "space_opened": Measure("Space opened", "what their runs opened for teammates", None),
        "pass_value_added": Measure(
            "Added by passing",
            "what their passes in open play gained, less what they lost",
            "added the most by passing",
        ),
        "threat_conceded": Measure(
            "Threat conceded",
            "the opponents' threat where they were the nearest defender, which is mostly a matter "
            "of position",
            None,
        ),
    }


def team_players(sides: Sides) -> pl.DataFrame | None:
    """Give a team's identified players, ranked among themselves."""
    if (sums := rows_of(sides, "players")) is None:
        return None
    names = [sides[at].match.words.known(own) for at, own in sums["side_index", "player"].rows()]
    sums = sums.with_columns(name=pl.coalesce(pl.Series(names, dtype=pl.String), "name"))
    table = players_table(sums.drop("side_index"), one_match=len(sides) == 1)
    table = table.filter(pl.col("name") != UNIDENTIFIED)
    order = ["keeper", "threat_offered_rank", "pass_value_added_rank", -pl.col("minutes"), "name"]
    return table.sort(order, nulls_last=True) if len(table) else None


def leaders(sides: Sides) -> list[str]:
    """Name the outfield player with the most in all of each measure, whatever their minutes."""
    if (table := team_players(sides)) is None:
        return []
    said: dict[str, list[str]] = {}
    for name, measure in _measures(sides[0].match.words).items():
        total = pl.col(f"{name}_total")
        first = table.filter(~pl.col("keeper"), total >= NOTABLE).sort(total, descending=True)
        if measure.leader and len(first):
            said.setdefault(first["name"][0], []).append(measure.leader)
    return [f"{player} {listed(deeds)}" for player, deeds in said.items()]


def _figure(value: float, digits: int) -> str:
    return f"{round(value, digits) + 0:.{digits}f}".replace("-", "−")


def _rates(players: pl.DataFrame, name: str) -> list[TableCell]:
    """A rate is shown only if there is play enough to rank it."""
    rank = pl.col(f"{name}_rank")
    digits = 1 if len(players.filter(rank.is_not_null(), pl.col(name).abs() >= 1)) else 2
    columns = name, f"{name}_low", f"{name}_high"
    return [
        TableCell(_figure(rate, digits), f"{_figure(low, digits)} to {_figure(high, digits)}")
        if is_ranked
        else TableCell(NOTHING)
        for is_ranked, rate, low, high in players.select(rank.is_not_null(), *columns).rows()
    ]


def _whole(value: float | None) -> str:
    return NOTHING if value is None else f"{value:,.0f}"


def _table(sides: Sides, players: pl.DataFrame, title: str) -> ReportTable:
    rows = players.to_dicts()
    columns = {
        "Player": [TableCell(printable(r["name"], LONGEST_NAME), r["role"] or "") for r in rows]
    }

    def minutes(row: Row) -> TableCell:
        seen = row["minutes_seen"]
        is_partial = seen is not None and seen < 0.9 * row["minutes"] - 1
        return TableCell(_whole(row["minutes"]), f"{seen:,.0f} seen" if is_partial else "")

    if len(sides) > 1:
        columns["Matches"] = [TableCell(str(row["matches"])) for row in rows]
    columns["Minutes"] = list(map(minutes, rows))
    if players["passes"].sum():
        columns["Passes completed"] = [
            TableCell(f"{_whole(row['passes_completed'])}/{_whole(row['passes'])}") for row in rows
        ]
    for header, name in (("Runs", "runs"), ("Better pass on", "chances_passed_over_total")):
        if players[name].count():
            columns[header] = [TableCell(_whole(row[name])) for row in rows]
    for name, measure in _measures(sides[0].match.words).items():
        if players[f"{name}_rank"].count():
            columns[measure.header] = _rates(players, name)
    cells = [list(row) for row in zip(*columns.values(), strict=True)]
    return ReportTable(list(columns), cells, title, sides[0].colour)


def players_section(teams: Sequence[Sides]) -> Section:
    words = teams[0][0].match.words
    tables = [
        _table(sides, players, sides[0].name if len(teams) > 1 else "")
        for sides in teams
        if (players := team_players(sides)) is not None
    ]
    blocks: list[Block] = [*tables]
    shown = {name for table in tables for name in table.header}
    measures = [own for own in _measures(words).values() if own.header in shown]
    lead = ""
    if measures:
        lead = (
            f"Values are {words.aim}s' worth of threat for each {PER_MINUTES} minutes of "
            "possession, above their likely range. Where two players' ranges overlap, the "
            "difference may be chance."
        )
        meanings = " ".join(f"{own.header}: {own.meaning}." for own in measures)
        meanings += f" {_BETTER_PASS}" * ("Better pass on" in shown)
        few = f"A dash stands for too little play to judge, such as under {RANKED_SEEN:g} minutes."
        roles = "Roles come from where players stood."
        blocks.insert(0, Paragraph(f"{meanings} {few} {roles}", small=True))
    elif tables and any("flow" in side.match.tables for sides in teams for side in sides):
        lead = "There is too little play here to give any player a value."
    return Section("Players", lead, blocks)
