"""One pass with all its options, which are computed again from its frame."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from models.analysis.passes import options_table, scene_of
from models.analysis.rows import PassDetail, PassRow
from models.domain.match import Frames, MatchInfo, player_indices
from models.domain.params import Params
from models.domain.types import InputError
from models.space.pass_options import PassOptions, pass_options
from models.sports import SPORTS
from services.core.errors import NotFoundError
from services.rendering.formats import Picture
from services.rendering.legend import Roster


def find_pass(passes: pl.DataFrame, pass_id: int) -> PassRow:
    found = passes.filter(id=pass_id)
    if not len(found):
        raise NotFoundError(f"the match has no pass {pass_id}; ids are in its table of passes")
    return PassRow(**found.row(0, named=True))


@dataclass(frozen=True)
class PassScene:
    match: MatchInfo
    row: PassRow
    frame: Frames
    options: PassOptions

    @classmethod
    def of(cls, match: MatchInfo, row: PassRow, frames: Frames, params: Params) -> "PassScene":
        """`frames` need only have the pass's own among them."""
        if row.threat is None:
            raise InputError(f"pass {row.id} has no options: it has no frame with both teams")
        frame = scene_of(
            match, frames[(frames.period == row.period) & (frames.time == row.time)], row
        )
        sport = SPORTS[match.sport].on(match.pitch)
        return cls(match, row, frame, pass_options(frame.scenes(match.players), sport, params))

    def table(self) -> pl.DataFrame:
        return options_table(self.match, self.frame, self.row, self.options)

    def detail(self) -> PassDetail:
        return PassDetail(**dict(self.row), options=self.table().to_dicts())

    def picture(self, name: str | None, picture: Picture) -> bytes:
        from services.rendering import pictures
        from services.rendering.pass_picture import options_picture

        match, row = self.match, self.row
        named = pl.Series([row.option, row.best_option], dtype=pl.String)
        played, best = player_indices(named, match.players)
        # As in the row, an estimated player is an option only if the pass went to them.
        shown = self.frame.seen | (np.arange(len(match.players)) == played)
        value = np.where(shown, self.options.value, np.nan)
        options = replace(self.options, value=value, best=np.array([best]))
        result = {True: "Completed pass", False: "Failed pass", None: "Pass"}[row.completed]
        who = [
            f" {word} {own}"
            for word, own in (("by", row.player_name), ("to", row.receiver_name))
            if own
        ]
        when = f"Period {row.period}, {pictures.clock(row.time)}"
        return options_picture(
            match.sport,
            match.pitch,
            Roster.of(match),
            pictures.moment_at(self.frame, 0),
            options,
            0,
            pictures.title(match, name),
            pictures.caption(match, result + "".join(who), when, *["Detected"] * row.detected),
            picture,
            int(played),
            None if row.end_x is None else np.array([row.end_x, row.end_y], np.float32),
        )
