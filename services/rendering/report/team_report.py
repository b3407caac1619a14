"""The report on one team over several matches, for scouting."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from models.domain.match import MatchInfo
from models.domain.names import name_words
from models.domain.quality import quoted_list
from models.domain.types import TEAMS, InputError, Team
from models.preparation.identities import team_identities
from services.rendering.report import overview, sections
from services.rendering.report.cards import moment_card
from services.rendering.report.charts import attacks_map
from services.rendering.report.document import (
    Block,
    Bullets,
    Card,
    Cards,
    Document,
    ReportTable,
    Section,
    TableCell,
)
from services.rendering.report.players import leaders, players_section
from services.rendering.report.reported_match import MatchSide, ReportedMatch, rows_of
from services.rendering.report.sections import Sides
from services.rendering.wording import counted, listed, sentence

MOST_MATCHES = 100
PICTURES = 4


def side_of(match: MatchInfo, squad: str) -> Team | None:
    """Find a team by its name, in any case and with or without accents."""
    wanted = name_words(squad)
    known = team_identities(match)
    return next((t for t in TEAMS if known[t].named and name_words(known[t].name) == wanted), None)


def check_selection(matches: Sequence[MatchInfo], squad: str) -> None:
    """Refuse matches among which the team has none, too many, or those of two sports."""
    own = [match for match in matches if side_of(match, squad)]
    if not own:
        known = {t.name for match in matches for t in team_identities(match).values() if t.named}
        there = f"they have {quoted_list(sorted(known))}" if known else "they name no teams"
        raise InputError(
            f"squad: none of the matches has {squad[:60]!r}; {there}. An upload's "
            "options.team_names names its teams"
        )
    if len(sports := sorted({match.sport for match in own})) > 1:
        raise InputError(f"sport: the team has matches of {listed(sports)}; select one")
    if len(own) > MOST_MATCHES:
        raise InputError(f"squad: has {len(own)} matches here; select at most {MOST_MATCHES}")


def _sides(matches: Sequence[ReportedMatch], squad: str) -> list[MatchSide]:
    sides: list[MatchSide] = []
    for match in sorted(matches, key=lambda match: (match.date is None, match.date)):
        if team := side_of(match.info, squad):
            side = MatchSide(match, team, drawn_as="home")
            number = len(sides) + 1
            sides.append(replace(side, prefix=f"Match {number}, v {side.opponents.name} · "))
    return sides


def _matches_table(sides: Sides) -> ReportTable:
    """A cell has the team's figure above its opponents'."""
    pairs = [(overview.totals([side]), overview.totals([side.opponents])) for side in sides]
    names = [name for name in pairs[0][0] if any(own[name] for own, _ in pairs)]
    rows = []
    for number, (side, (own, theirs)) in enumerate(zip(sides, pairs, strict=True), 1):
        date = side.match.date
        first = TableCell(f"{number}. v {side.opponents.name}", f"{date:%d %b %Y}" if date else "")
        rows.append([first, *(TableCell(own[name] or "–", theirs[name] or "") for name in names)])
    return ReportTable(["Match, with the opponents' figures in small print", *names], rows)


def _links(sides: Sides) -> list[str]:
    """Name the pairs of players between whom passes added the most threat."""
    if (passes := sections.open_play_passes(sides)) is None:
        return []
    passes = passes.filter("completed", pl.col("value_added") > 0)
    links = [
        " to ".join(filter(None, names)) if all(names) else None
        for at, *players in passes["side_index", "player", "receiver"].rows()
        for names in [list(map(sides[at].match.words.known, players))]
    ]
    pairs = passes.with_columns(link=pl.Series(links, dtype=pl.String)).drop_nulls("link")
    best = pairs.group_by("link").agg(pl.sum("value_added"), pl.len()).filter(pl.col("len") > 1)
    top = best.sort("value_added", "link", descending=True).head(3)["link"]
    return [f"The passes that added the most threat: {'; '.join(top)}."] if len(top) else []


def _in_short(sides: Sides) -> Section:
    lines = [f"{', and '.join(said)}."] if (said := leaders(sides)) else []
    lines += _links(sides)
    if made := overview.where_attacks_came(sides, "They"):
        lines.append(made)
    if conceded := overview.where_attacks_came(sides, "They", conceded=True):
        lines.append(conceded)
    blocks: list[Block] = [Bullets(lines)] if lines else []
    return Section("In short", "", [*blocks, _matches_table(sides)])


def _where(sides: Sides) -> Section:
    words = sides[0].match.words
    maps = [
        Card(attacks_map(own, attacks), title, counted(len(attacks), "attack"), "", own[0].colour)
        for title, own in (
            ("Their dangerous attacks", sides),
            ("Dangerous attacks against them", [side.opponents for side in sides]),
        )
        if (attacks := overview.dangerous_attacks(own)) is not None
    ]
    lead = (
        f"{overview.what_threat_is(words)} {overview.dangerous_means()} Each is drawn where its "
        f"threat peaked, going from left to right. Black is a {words.terms.goal}"
    )
    lead += "." if words.sport.goal.is_line else ", and any other filled dot a shot."
    return Section("Where the danger comes", lead, [Cards(maps, 2)] if maps else [])


def _moments(title: str, lead: str, sides: Sides) -> Section:
    """Open play shows a team's habits, and a penalty would always come first."""
    if (moments := rows_of(sides, "moments")) is None:
        return Section(title)
    best = moments.filter(~pl.col("set_piece")).sort("threat", descending=True).head(PICTURES)
    drawn = [moment_card(sides[row["side_index"]], row, None) for row in best.to_dicts()]
    return Section(title, lead, [Cards(drawn, 2)] if drawn else [])


def team_report(matches: Sequence[ReportedMatch], squad: str, left_out: int = 0) -> Document:
    """`left_out` counts the team's selected matches that have no analysis."""
    check_selection([match.info for match in matches], squad)
    sides = _sides(matches, squad)
    own = [side.match for side in sides]
    opponents = [side.opponents for side in sides]
    parts = [
        _in_short(sides),
        overview.data_section(own),
        _where(sides),
        _moments("Their best moments in open play", overview.picture_key(own), sides),
        _moments("How they were opened up", "Their opponents' best in open play.", opponents),
        sections.run_habits(sides),
        sections.best_runs([sides]),
        sections.best_passes([sides]),
        sections.missed_options([sides]),
        players_section([sides]),
    ]
    about = ["Scouting report", sentence(own[0].info.sport), counted(len(own), "match", "matches")]
    about += ["Simulated"] * any(match.info.simulated for match in own)
    about += [f"{left_out} more left out, as not yet analysed"] * bool(left_out)
    return Document(sides[0].name, " · ".join(about), [part for part in parts if part.blocks])
