"""A match's ball with its uncertainty: a `ball` job's, or the one stored with the match."""

import threading
from collections.abc import Iterator
from dataclasses import replace

from cachetools import LRUCache, cached

from models.ball.play import BallTrack
from models.ball.reconstruct import as_stored, reconstruct
from models.domain.match import Frames, Match
from models.domain.types import Ints, Times
from services.jobs import records
from services.matches import matches
from services.matches.matches import StoredMatch
from services.storage import chunks
from services.storage.backend import Backend
from services.storage.chunks import EVERYTHING, Chunk, Window

KEPT = 4  # matches; playback asks for one window after another


def track_chunks(frames: Frames, track: BallTrack, stream: str = "ball") -> Iterator[Chunk]:
    clock = {"period": frames.period, "time": frames.time}
    return chunks.array_chunks(stream, clock | vars(track), size=8192)


def _read(backend: Backend, job_id: str, stream: str, window: Window) -> BallTrack:
    with backend.read() as db:
        arrays = chunks.read_arrays(db, job_id, stream, window)
    return BallTrack(**{name: arrays[name] for name in BallTrack.__dataclass_fields__})


def as_tracked(backend: Backend, match: StoredMatch, window: Window = EVERYTHING) -> Frames:
    """The frames as they were before `options.fill_ball`."""
    frames = matches.frames(backend, match, window)
    if not match.ball_filled:
        return frames
    sent = _read(backend, match.ingest_job, "tracked", window)
    return replace(frames, ball=sent.ball, holder=sent.holder, possession=sent.possession)


def unfilled(match: StoredMatch) -> StoredMatch:
    """As it was before `options.fill_ball`."""
    return match.model_copy(update={"ball": "tracked"}) if match.ball_filled else match


def load_as_tracked(backend: Backend, match: StoredMatch) -> Match:
    return Match(unfilled(match), as_tracked(backend, match), matches.events(backend, match))


@cached(LRUCache(KEPT), key=lambda _, match: match.ingest_job, lock=threading.Lock())
def _worked_out(backend: Backend, match: StoredMatch) -> tuple[Ints, Times, BallTrack]:
    """A match stores its reconstructed ball, but not how sure that is."""
    loaded = matches.load(backend, match)
    frames = loaded.frames
    whole = replace(
        reconstruct(loaded), ball=frames.ball, holder=frames.holder, possession=frames.possession
    )
    return frames.period, frames.time, whole


def track(
    backend: Backend, match: StoredMatch, window: Window = EVERYTHING, job_id: str | None = None
) -> BallTrack:
    """A row for each of `matches.frames(backend, match, window)`."""
    if job_id is not None:
        job = records.finished(backend, match.id, "ball", None, job_id)
        return _read(backend, job.id, "ball", window)
    if match.ball_filled:
        return _read(backend, match.ingest_job, "ball", window)
    if match.ball != "reconstructed":
        return as_stored(matches.frames(backend, match, window))
    period, time, whole = _worked_out(backend, match)
    return whole[window.holds(period, time)]
