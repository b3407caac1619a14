"""A match's ball with its uncertainty: a `ball` job's, or the one stored with the match."""

from models.ball.play import BallTrack
from models.ball.reconstruct import as_stored, reconstruct
from models.match import Match
from services import matches
from services.backend import Backend
from services.jobs import records
from services.matches import StoredMatch
from services.storage import chunks
from services.storage.chunks import EVERYTHING, Window


def track(
    backend: Backend, match: StoredMatch, window: Window = EVERYTHING, job_id: str | None = None
) -> BallTrack:
    """A row for each of `matches.frames(backend, match, window)`."""
    if job_id is not None:
        job = records.finished(backend, match.id, "ball", None, job_id)
        with backend.read() as db:
            arrays = chunks.read_arrays(db, job.id, "ball", window)
        return BallTrack(**{name: arrays[name] for name in BallTrack.__dataclass_fields__})
    if match.ball != "reconstructed":
        return as_stored(matches.frames(backend, match, window))
    # The uncertainty is not stored with the match, and is quick to work out again.
    frames = matches.frames(backend, match, Window(window.period))
    whole = reconstruct(Match(match, frames, matches.events(backend, match)))
    return whole[window.holds(frames.period, frames.time)]
