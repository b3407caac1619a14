"""What both reports open and close with: totals, sentences that sum up, and what the data lacks."""

from collections.abc import Sequence

import polars as pl

from models.analysis.on_ball import HORIZON
from services.rendering.report.charts import turned
from services.rendering.report.document import Bullets, Section
from services.rendering.report.reported_match import ReportedMatch, rows_of
from services.rendering.report.sections import SPEED, Sides, named_runs, top_speed
from services.rendering.wording import MatchWording, counted, listed, percent, sentence

DANGEROUS = 0.3  # An attack is called dangerous if its threat reached this.
FEWEST = 5  # dangerous attacks from which to tell where they came from
_LANES = ("from their right", "from the middle", "from their left")


def what_threat_is(words: MatchWording) -> str:
    return (
        f"Threat is the chance of a {words.aim} within {HORIZON:g} seconds, judged from where the "
        f"{words.terms.ball} and the players are."
    )


def picture_key(matches: Sequence[ReportedMatch]) -> str:
    ball = matches[0].words.terms.ball
    text = f"Attacks go from left to right. The black ring has the {ball}"
    text += ", and a purple one was free and better placed."
    if any(not match.info.snapshots for match in matches):
        text += (
            f" Dots trace the {ball}'s last seconds. Green is space that the attack would reach "
            "first, darker where it is more dangerous."
        )
    return text


def dangerous_attacks(sides: Sides) -> pl.DataFrame | None:
    moments = rows_of(sides, "moments")
    return None if moments is None else moments.filter(pl.col("threat") >= DANGEROUS)


def totals(sides: Sides) -> dict[str, str | None]:
    """Give a team's figures by their names. One that any of its matches lacks is None."""
    words = sides[0].match.words

    def total(of: Sides, name: str) -> float | None:
        values = [getattr(side.match.totals(side.team), name, None) for side in of]
        return None if None in values else sum(value or 0 for value in values)

    def whole(value: float | None) -> str | None:
        return None if value is None else f"{value:,.0f}"

    own = total(sides, "possession_minutes")
    theirs = total([side.opponents for side in sides], "possession_minutes")
    threat, passes = total(sides, "threat"), total(sides, "passes")
    dangerous = dangerous_attacks(sides)
    if (goals := total(sides, "goals")) is not None:
        goals += sum(len(side.match.own_goals_by(side.opponents.team)) for side in sides)
    return {
        sentence(f"{words.terms.goal}s"): whole(goals),
        "Shots": None if words.sport.goal.is_line else whole(total(sides, "shots")),
        f"Threat, in {words.aim}s' worth": None if threat is None else f"{threat:.1f}",
        "Dangerous attacks": None if dangerous is None else str(len(dangerous)),
        "Possession": f"{own / (own + theirs):.0%}" if own is not None and theirs else None,
        "Passes completed": f"{whole(total(sides, 'passes_completed'))} of {whole(passes)}"
        if passes
        else None,
        "Runs": whole(total(sides, "runs")),
    }


def _with_key_pass(attacks: pl.DataFrame, passes: pl.DataFrame | None) -> pl.DataFrame:
    """Move each attack's `y` to where the pass that added the most threat to it was made."""
    if passes is None:
        return attacks
    keys = ["side_index", "period"]
    gaining = passes.filter("completed", pl.col("value_added") > 0).drop_nulls("y")
    within = (
        gaining.select(*keys, "time", "value_added", pass_y="y")
        .sort("time")
        .join_asof(
            attacks.select(*keys, "id", "start", peak="time").sort("start"),
            left_on="time",
            right_on="start",
            by=keys,
            check_sortedness=False,
        )
    )
    best = within.filter(pl.col("time") <= pl.col("peak")).sort("value_added")
    best = best.unique(["side_index", "id"], keep="last").select("side_index", "id", "pass_y")
    return attacks.join(best, ["side_index", "id"], "left").with_columns(
        y=pl.coalesce("pass_y", "y")
    )


def where_attacks_came(sides: Sides, subject: str, conceded: bool = False) -> str | None:
    """Say from which third of the width dangerous attacks were opened, as the team sees it."""
    attackers = [side.opponents for side in sides] if conceded else sides
    attacks = dangerous_attacks(attackers)
    if attacks is None or len(attacks) < FEWEST:
        return None
    open_play = _with_key_pass(attacks.filter(~pl.col("set_piece")), rows_of(attackers, "passes"))
    y = open_play["y"].to_numpy() * turned(sides, open_play)[:, 1]
    edge = sides[0].match.info.pitch.width / 6
    counts = (y < -edge).sum(), (abs(y) <= edge).sum(), (y > edge).sum()
    parts = [f"{n} {lane}" for n, lane in sorted(zip(counts, _LANES, strict=True))[::-1] if n]
    if set_pieces := len(attacks) - len(open_play):
        parts.append(f"{set_pieces} from {'set pieces' if set_pieces > 1 else 'a set piece'}")
    verb = "conceded" if conceded else "made"
    return f"{subject} {verb} {len(attacks)} dangerous attacks: {listed(parts)}."


def running(sides: Sides) -> str | None:
    """Say who ran the most and the fastest, for a match whose runs have no values."""
    runs = named_runs(sides)
    if runs is None or runs["value"].count() or not len(runs := runs.drop_nulls("name")):
        return None
    name, count = runs.group_by("name").len().sort("len", "name").row(-1)
    fastest = runs.sort(SPEED, descending=True, nulls_last=True).head(1)
    return (
        f"{name} made the most runs ({count}), and {fastest['name'][0]} the fastest "
        f"({top_speed(fastest)})."
    )


def data_section(matches: Sequence[ReportedMatch]) -> Section:
    """Say what the matches lack, and how far to trust the rest."""
    lines: dict[str, int] = {}
    for match in matches:
        summary = match.summary
        own = [why for name, why in summary.missing.items() if name != "detected_events"]
        own += summary.notes
        if any(player.anonymous for player in match.info.players) and not match.info.snapshots:
            own += [] if "players" in summary.missing else [_UNIDENTIFIED]
        if "moments" in match.tables and not match.knows_shots:
            own.append(_NO_SHOTS)
        for line in dict.fromkeys(own):
            lines[line] = lines.get(line, 0) + 1
    said = [
        line if count == len(matches) else f"In {counted(count, 'match', 'matches')}: {line}"
        for line, count in lines.items()
    ]
    return Section("About the data", "", [Bullets(said)] if said else [])


def dangerous_means() -> str:
    return (
        f"An attack is dangerous if its threat reached {percent(DANGEROUS)}, and it came from "
        "where its best pass was made."
    )


_NO_SHOTS = "The score and the number of shots need the match's events, which it came without."
_UNIDENTIFIED = "What unidentified players did counts for their team, and for no player."
