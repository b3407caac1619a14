"""The report on one match."""

import polars as pl

from models.domain.types import TEAMS
from services.rendering.legend import printable
from services.rendering.report import overview, sections
from services.rendering.report.cards import moment_card
from services.rendering.report.charts import FlowChart
from services.rendering.report.document import (
    Block,
    Bullets,
    Card,
    Cards,
    Document,
    Paragraph,
    ReportTable,
    Section,
    TableCell,
)
from services.rendering.report.players import leaders, players_section
from services.rendering.report.reported_match import MatchSide, ReportedMatch, Row
from services.rendering.wording import clock, counted, sentence

KEY_MOMENTS = 6
MOST_GOALS = 6  # With more goals than this, a goal gets a picture only for its threat.
EVEN = 1.25  # One team's threat must be this many times the other's to be called more.
HARDLY = 0.05  # of the possession
SPELL = 300  # s
LONGEST_TITLE = 200


def key_moments(moments: pl.DataFrame) -> list[Row]:
    """Choose the goals, if they are few, and then the highest threats. The order is the match's."""
    is_goal = pl.col("outcome").eq_missing("goal")
    goals = len(moments.filter(is_goal))
    count = KEY_MOMENTS + 2 * (KEY_MOMENTS - 2 < goals <= MOST_GOALS)
    ranked = moments.sort(is_goal & (goals <= MOST_GOALS), "threat", descending=True)
    return ranked.head(count).sort("period", "time").to_dicts()


def _balance(sides: list[MatchSide]) -> list[str]:
    threats = [getattr(side.match.totals(side.team), "threat", None) or 0 for side in sides]
    if len(sides) < len(TEAMS) or not any(threats):
        return []
    (less, behind), (more, ahead) = sorted(zip(threats, (s.name for s in sides), strict=True))
    worth = f"{more:.1f} {sides[0].match.words.aim}s' worth"
    if more < EVEN * less:
        return [f"The threat was about even: {ahead} made {worth}, and {behind} {less:.1f}."]
    return [f"{ahead} carried more threat: {worth}, against {less:.1f} for {behind}."]


def _best_spell(side: MatchSide) -> str | None:
    match = side.match
    longest = max((period.end - period.start for period in match.info.periods), default=0)
    if "flow" not in match.tables or longest < 3 * SPELL:
        return None
    own = match.tables["flow"].filter(side=TEAMS.index(side.team))
    if not len(own):
        return None
    spells = own.group_by("period", start=pl.col("time") // SPELL * SPELL).agg(pl.sum("worth"))
    period, start, _ = spells.sort("worth", "period", "start").row(-1)
    within = f"{clock(start)} to {clock(start + SPELL)}"
    return f"{match.words.period(period)}, {within}"


def _own_goals(side: MatchSide) -> list[str]:
    match = side.match
    return [
        f"{side.name} gained an own goal by {match.words.player(player)}: "
        f"{match.words.period(period)}, {clock(time)}."
        for player, period, time in match.own_goals_by(side.opponents.team)[
            "from", "period", "start_time"
        ].rows()
    ]


def _attacking(sides: list[MatchSide]) -> list[MatchSide]:
    """Leave out a team that hardly had the ball, as in a set of its opponents' attacks."""
    minutes = [getattr(s.match.totals(s.team), "possession_minutes", None) or 0 for s in sides]
    return [s for s, own in zip(sides, minutes, strict=True) if own >= HARDLY * sum(minutes)]


def _in_short(sides: list[MatchSide]) -> Section:
    attacking = _attacking(sides)
    lines = _balance(attacking)
    if len(attacking) < len(sides):
        lines.append(
            f"{attacking[0].name} had the {attacking[0].match.words.terms.ball} almost throughout, "
            "so this is a report on their attack, and no comparison of two teams."
        )
    for side in attacking:
        best = leaders([side])
        told = [
            f"For {side.name}, {', and '.join(best)}." if best else None,
            overview.where_attacks_came([side], "They" if best else side.name),
            overview.running([side]),
        ]
        if spell := _best_spell(side):
            whose = "Their best spell" if any(told) else f"The best spell for {side.name}"
            told.append(f"{whose}: {spell}.")
        lines += filter(None, [" ".join(filter(None, told)), *_own_goals(side)])
    figures = [overview.totals([side]) for side in sides]
    names = [name for name in (figures or [{}])[0] if any(own[name] for own in figures)]
    rows = [
        [TableCell(side.name, strong=True), *(TableCell(own[name] or "–") for name in names)]
        for side, own in zip(sides, figures, strict=True)
    ]
    blocks: list[Block] = [ReportTable(["", *names], rows)] if names else []
    return Section("In short", "", blocks + ([Bullets(lines)] if lines else []))


def _threat_sections(match: ReportedMatch) -> list[Section]:
    if "moments" not in match.tables:
        return []
    chosen = key_moments(match.tables["moments"])
    chart = FlowChart(match)
    minutes, seconds = divmod(chart.step, 60)
    step = counted(chart.step, "second") if seconds else counted(minutes, "minute")
    flow = Section(
        "The flow of threat",
        f"{overview.what_threat_is(match.words)} A bar is a team's highest over {step}, and "
        "the numbers are the key moments.",
        [Cards([Card(chart.svg(chosen))], 1), Paragraph(_how_threat_adds_up(match), small=True)],
    )
    drawn = [moment_card(MatchSide(match, row["team"]), row, n) for n, row in enumerate(chosen, 1)]
    blocks: list[Block] = [Cards(drawn, 2)] if drawn else []
    return [flow, Section("Key moments", overview.picture_key([match]), blocks)]


def _how_threat_adds_up(match: ReportedMatch) -> str:
    aim = match.words.aim
    return (
        f"Added up over time, threat gives the {aim}s that such positions usually bring: a team's "
        f"{aim}s' worth. An attacking set piece makes a tall bar, whatever came of it. "
        f"{overview.dangerous_means()}"
    )


def _subtitle(match: ReportedMatch, teams: str) -> str:
    info = match.info
    minutes = sum(period.end - period.start for period in info.periods) / 60
    parts = ["Simulated match" if info.simulated else "Match report", info.sport]
    parts += [teams] if match.name and info.teams else []
    parts += [f"{match.date.day} {match.date:%B %Y}"] if match.date else []
    length = counted(round(minutes), "minute") if minutes >= 1 else f"{60 * minutes:.0f} seconds"
    return " · ".join(map(sentence, [*parts, f"{length} of data"]))


def match_report(match: ReportedMatch) -> Document:
    sides = [MatchSide(match, own.team) for own in match.summary.teams]
    teams = [[side] for side in _attacking(sides)]
    versus = " v ".join(side.name for side in sides)
    title = printable(match.name or versus or "Match", LONGEST_TITLE)
    parts = [_in_short(sides), overview.data_section([match]), *_threat_sections(match)]
    if teams:
        runs = [sections.best_runs(teams)]
        if not runs[0].blocks:
            running = [[side] for side in sides if getattr(match.totals(side.team), "runs", 0)]
            runs = [*map(sections.run_habits, running), sections.fastest_runs(running)]
        parts += [*runs, sections.best_passes(teams), sections.missed_options(teams)]
        parts.append(players_section([[side] for side in sides]))
    return Document(title, _subtitle(match, versus), [part for part in parts if part.blocks])
