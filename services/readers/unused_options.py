"""Reports the options that an upload's providers have no use for."""

from models.ball.play import known
from models.domain.match import Recording
from services.readers.gps import vendors
from services.readers.parsing.source import Source
from services.readers.providers import ufatrack


def note_unused_options(source: Source, provider: str, coded: bool, recording: Recording) -> None:
    """`coded` says that the events are an analyst's, on a video's clock.

    They are reported and not refused, since events that are added later may need them.
    """
    worn = provider in vendors.READS
    possessions = provider in ufatrack.READS
    tracked = not recording.snapshots
    by_gps, by_coding = "GPS files", "events coded from video"
    uses = {
        "periods": (worn, by_gps),
        "teams": (worn or coded, f"{by_gps} and {by_coding}"),
        "player_names": (worn or coded, f"{by_gps} and {by_coding}"),
        "video_offset": (coded, by_coding),
        "clip_lead": (coded, by_coding),
        "offence": (possessions, "Ultimate possession files"),
        "period_starts": (tracked and not (worn or possessions), "tracking with a match clock"),
        "unit": (coded or (tracked and not worn), "coordinates whose unit may vary"),
        "origin": (coded or (tracked and not recording.pitch_corners), "axes that may vary"),
        "home_direction": (tracked, "continuous tracking"),
        "fill_ball": (tracked and bool(known(recording.ball).any()), "a tracked ball"),
    }
    given = source.options.model_dump(exclude_defaults=True)
    unused = {name: f"is for {use}" for name, (used, use) in uses.items() if not used}
    for name in ("home_direction", "period_starts"):
        if absent := [period for period in given.get(name, ()) if period not in recording.period]:
            unused.setdefault(name, f"names period {absent[0]}, which the match lacks")
    reasons = [f"options.{name} {why}" for name, why in unused.items() if name in given]
    source.quality.note("options", "dropped", len(reasons), f"not used: {'; '.join(reasons)}")
