"""What an event's type and subtype say about who has the ball, whatever the provider's spelling."""

import polars as pl


def has(column: str, *words: str) -> pl.Expr:
    """Whether the column has any of these words, each of which may be a pattern."""
    text = pl.col(column).fill_null("").str.to_lowercase().str.replace_all(r"[\W_]+", " ")
    return text.str.contains(rf"\b(?:{'|'.join(words)})\b")


_RESTARTS = ("throw ?in", "corner", "goal ?kick")
_GIVES_AWAY = ("shot", "clearance", "ball lost", "ball out", "turnover", "throwaway", "pull")
_RELEASES = (
    *_RESTARTS,
    *("shot", "clearance", "throwaway", "pull", "pass", "cross", "kick", "throw", "offload"),
    *("hand ?off", "inbound", "assist", "set piece", "free ?kick", "kick ?off"),
)
_RECEPTIONS = (
    *("reception", "receive", "receipt", "catch", "recovery", "interception", "steal", "rebound"),
    *("carry", "pick ?up", "claim"),
)
_ON_BALL = (
    *_RELEASES,
    *_GIVES_AWAY,
    *_RECEPTIONS,
    *("dribble", "take ?on", "run", "drive", "possession", "touch", "goal", "try"),
    *("penalty", "line ?out"),
)
_WHISTLES = ("foul", "fault", "card")
_DUELS = (*_WHISTLES, "tackle", "tackling", "challenge", "duel", "block", "pressure", "save")
_FAILED = ("fail", "failed", "failure", "incomplete", "unsuccessful", "lost", "out")

# A duel, foul or card is credited to either side, so it does not tell who has the ball.
is_duel = has("type", *_DUELS)
is_on_ball = has("type", *_ON_BALL) & ~is_duel
is_whistle = has("type", *_WHISTLES)
is_reception = has("type", *_RECEPTIONS)
is_release = has("type", *_RELEASES) & ~is_duel & ~is_reception
gives_ball_away = has("type", *_GIVES_AWAY) | has("subtype", *_FAILED)
# A shot's subtype may name the corner of the goal or how the move began, so it does not count.
is_restart = has("type", *_RESTARTS) | (has("subtype", *_RESTARTS) & ~has("type", "shot"))
