"""An upload's content tells its provider."""

import numpy as np
import pytest

from models.domain.types import InputError
from testkit.provider_files import LAYOUTS, written
from testkit.provider_files.clip import Clip
from testkit.reading import read
from tests.services.readers.feeds import files

CLIP = Clip(np.array([[[-40, 1], [-9, 2], [40, 3], [9, 4]]]), np.array([[-1, 0.5]]), [0], frames=3)


@pytest.mark.parametrize("layout", sorted(LAYOUTS))
def test_the_provider_may_be_left_out(layout):
    provider, tracking, meta = written(layout, CLIP)
    named = read(tracking, meta=meta, provider=provider)
    found = read(
        [text.encode("utf-16") for text in tracking] if layout == "pff" else tracking, meta=meta
    )
    np.testing.assert_array_equal(found.frames.positions, named.frames.positions)
    assert ("provider" in found.info.quality.root) == (provider != "common")


def test_another_providers_file_says_whose_it_is():
    _, tracking, meta = written("secondspectrum", CLIP)
    with pytest.raises(InputError, match=r"send provider=secondspectrum$"):
        read(tracking, meta=meta, provider="tracab")
    events = files.opta([files.opta_event(1, 1, 5)])
    with pytest.raises(InputError, match=r"send provider=opta$"):
        read((), events, provider="sportec")
    with pytest.raises(InputError, match="opta's events: send them as `events`"):
        read(events[0])


def test_a_table_with_a_providers_column_is_still_the_common_one():
    rows = '[{"Period": 1, "Time": 0, "gameClock": 9, "Home_1_x": 1, "Home_1_y": 2}]'
    assert "provider" not in read(rows).info.quality.root
    with pytest.raises(InputError, match="tracking: at least one file is needed"):
        read((), "Team,Type,Period,Start Time [s]\nHome,pass,1,0\n")
