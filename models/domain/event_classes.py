"""What each type of event says about the ball, by sport. A type not listed is never guessed."""

import re
import unicodedata
from collections.abc import Mapping

import polars as pl

from models.domain.coding_options import EventClass
from models.sports import SportName

GIVES = ("give", "shot", "restart")
KEEPS = ("keep", "score")

_Table = dict[EventClass, str]

_EVERY_SPORT: _Table = {
    "give": "pass, assist, give",
    "keep": "carry, reception, receive, receipt, catch, recovery, interception, possession, "
    "pick up, hold, keep",
    "none": "substitution, sub, player on, player off, formation change, lineup, generic",
    "stop": "stoppage, whistle, ball out, out, out of bounds, injury, timeout, card, yellow card, "
    "red card, half time, full time, period end, end of period",
}
_BY_SPORT: dict[SportName, _Table] = {
    "rugby": {
        "give": "offload, pop pass, long pass, skip pass, kick, box kick, grubber, chip, "
        "up and under, cross kick, punt, clearance, kick to touch, tap back, handling error",
        "shot": "drop goal, conversion, penalty goal, goal kick",
        "restart": "kick off, restart, drop out, 22 drop out, goal line drop out, lineout throw, "
        "throw in, scrum feed, put in, penalty kick, free kick, tap, quick tap",
        "keep": "run, contact, breakthrough, line break, break, defender beaten, pick and go, "
        "tackled, ball presentation, lineout catch, lineout take, lineout steal, kick catch, "
        "kick return, collection, turnover won, maul carry",
        "score": "try, mark, touch down",
        "near": "tackle, dominant tackle, tackle assist, missed tackle, ruck, clean out, "
        "clear out, jackal, counter ruck, maul, charge down",
        "none": "support, decoy, kick chase, lineout lift, lineout jump, advantage",
        "stop": "knock on, forward pass, penalty, penalty conceded, penalty won, scrum, lineout, "
        "touch, in touch, held up",
    },
    "soccer": {
        "give": "cross, clearance, bad touch, miscontrol, ball lost, header, keeper punch, "
        "offside pass, deflection, clearances",
        "shot": "shot, goal, shot freekick, shot penalty, penalty, own goal",
        "restart": "throw in, goal kick, corner, corner kick, corner short, corner crossed, "
        "free kick, freekick short, freekick crossed, kick off, set piece",
        "keep": "dribble, take on, touch, ball receipt, ball recovery, tackle, keeper pick up, "
        "keeper claim, keeper save, save, goalkeeper, other ball action",
        "near": "duel, challenge, block, dispossessed, aerial, tackling game, dribbled past, "
        "nutmeg",
        "none": "pressure, non action, shot faced, starting xi, half start, camera on, camera off",
        "stop": "foul, foul committed, foul won, fault received, offside, offsides, "
        "game interruption, final whistle, half end, injury stoppage",
    },
    "basketball": {
        "give": "hand off, turnover, bad pass, tip, jump ball",
        "shot": "shot, made shot, missed shot, field goal, layup, dunk, free throw",
        "restart": "inbound, throw in",
        "keep": "dribble, drive, touch, post up, rebound, offensive rebound, defensive rebound, "
        "steal",
        "near": "block, deflection, contest",
        "none": "screen, pick, cut, box out, closeout",
        "stop": "foul, violation, travel",
    },
    "ultimate": {
        "give": "throw, huck, dump, swing, throwaway, turnover",
        "restart": "pull",
        "keep": "pivot, fake, check",
        "score": "goal, score, callahan",
        "near": "block, drop, mark",
        "none": "cut, poach, switch",
        "stop": "foul, stall, pick, travel, violation",
    },
}


def type_key(name: str) -> str:
    """`Kick-Off`, `kick_off` and `kickoff` are one type."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold()) or name


def class_table(sport: SportName, overrides: Mapping[str, EventClass]) -> dict[str, EventClass]:
    """By `type_key`."""
    table = {
        type_key(name): kind
        for part in (_EVERY_SPORT, _BY_SPORT[sport])
        for kind, names in part.items()
        for name in names.split(", ")
    }
    return table | {type_key(name): kind for name, kind in overrides.items()}


def classify(events: pl.DataFrame, table: Mapping[str, EventClass]) -> pl.Series:
    """Each event's class, or null. A pass whose subtype is a restart is one."""

    def looked_up(column: str) -> pl.Series:
        names = events[column].drop_nulls().unique()
        found = {name: table.get(type_key(name)) for name in names}
        if column == "subtype":  # providers join several with a hyphen
            found = {name: found[name] or table.get(type_key(name.split("-")[0])) for name in names}
        return events[column].replace_strict(found, default=None, return_dtype=pl.String)

    kinds = looked_up("type")
    restart = ((kinds == "give") & (looked_up("subtype") == "restart")).fill_null(False)
    return kinds.cast(pl.String).set(restart, "restart").alias("class")


def unknown_types(events: pl.DataFrame, table: Mapping[str, EventClass]) -> dict[str, int]:
    """How often each type without a class occurs, the commonest first."""
    unknown = events.filter(classify(events, table).is_null())
    counts = unknown.group_by("type", maintain_order=True).len()
    return dict(counts.sort("len", descending=True, maintain_order=True).rows())
