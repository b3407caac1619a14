"""What an event's type and subtype say about who has the ball, whatever the provider's spelling."""

import polars as pl


def _any_word(*words: str) -> str:
    return rf"\b(?:{'|'.join(words)})\b"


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


def _words(column: str) -> pl.Expr:
    return pl.col(column).fill_null("").str.to_lowercase().str.replace_all(r"[\W_]+", " ")


_type, _subtype = _words("type"), _words("subtype")

# A duel, foul or card is credited to either side, so it does not tell who has the ball.
is_duel = _type.str.contains(_any_word(*_DUELS))
is_on_ball = _type.str.contains(_any_word(*_ON_BALL)) & ~is_duel
is_whistle = _type.str.contains(_any_word(*_WHISTLES))
is_reception = _type.str.contains(_any_word(*_RECEPTIONS))
is_release = _type.str.contains(_any_word(*_RELEASES)) & ~is_duel & ~is_reception
gives_ball_away = _type.str.contains(_any_word(*_GIVES_AWAY)) | _subtype.str.contains(
    _any_word(*_FAILED)
)
# A shot's subtype may name the corner of the goal or how the move began, so it does not count.
is_restart = _type.str.contains(_any_word(*_RESTARTS)) | (
    _subtype.str.contains(_any_word(*_RESTARTS)) & ~_type.str.contains(_any_word("shot"))
)
