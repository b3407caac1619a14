"""A long job shared between workers, with the helper's moves placed by hand."""

import threading

import numpy as np
import pytest
from sqlalchemy import insert, select

from services.jobs import ledger, parts
from services.jobs.job_type import JobContext, Pieces
from services.storage import tables
from services.storage.backend import Backend
from services.storage.chunks import Chunk, Span
from services.storage.database import Now

COUNT = 40


def piece(number):
    return {"number": np.array([number])}, [Chunk("test", Span(1, number), bytes([number]))]


@pytest.mark.parametrize("helper_is", ["quick", "frozen"])
def test_each_piece_is_stored_once_and_joined_in_order(backend, helper_is):
    changed = {"part_cells": 4, "threads": 1}
    backend.settings = backend.settings.model_copy(update=changed)
    other = Backend(backend.settings, "other")
    with backend.write() as db:
        db.execute(insert(tables.workers).values(id="other", due_at=Now() + 100))
        ledger.add(backend, db, id="j", tenant="club", kind="maps", spec="{}")
    begun, thawed, own = threading.Event(), threading.Event(), []

    def helpers_piece(number):
        if helper_is == "frozen":
            begun.set()
            thawed.wait()
        return piece(number)

    def help_out():
        assert parts.wanting_help(backend, "single") is None  # a worker does not help itself
        run, turns = (
            JobContext(other, parts.wanting_help(other, "single")),
            iter([True, True, False]),
        )
        parts.help_with(run, Pieces(COUNT, helpers_piece, COUNT), lambda: next(turns))
        begun.set()

    helper = threading.Thread(target=help_out)

    def own_piece(number):
        if number == 0:
            helper.start()
            assert begun.wait(30)
        own.append(number)
        return piece(number)

    joined = parts.compute(
        JobContext(backend, ledger.claim_next(backend, "single")), Pieces(COUNT, own_piece, COUNT)
    )
    thawed.set()
    helper.join()
    other.engine.dispose()
    assert joined["number"].tolist() == list(range(COUNT))
    assert len(own) == {"quick": COUNT - 8, "frozen": COUNT}[helper_is]
    with backend.read() as db:
        assert sorted(db.scalars(select(tables.chunks.c.data))) == [
            bytes([n]) for n in range(COUNT)
        ]
        assert db.execute(select(tables.parts)).all() == []
