"""Frames written out in each provider's layout, for tests and benchmarks."""

from testkit.provider_files.json_layouts import (
    cdf,
    hawkeye,
    pff,
    secondspectrum,
    signality,
    skillcorner,
)
from testkit.provider_files.text_layouts import (
    common_long,
    metrica,
    metrica_epts,
    sportec,
    statsperform,
    tracab,
    tracab_json,
)

# Each layout's provider and writer. A writer gives the tracking files, in pieces, and the meta.
LAYOUTS = {
    writer.__name__: (writer.__name__.removesuffix("_json").removesuffix("_long"), writer)
    for writer in (
        *(tracab, tracab_json, secondspectrum, skillcorner, pff, signality, statsperform),
        *(sportec, hawkeye, cdf, metrica_epts, metrica, common_long),
    )
}


def written(layout, clip):
    """The provider's name, and the text of its tracking and meta files."""
    provider, writer = LAYOUTS[layout]
    tracking, meta = writer(clip)
    return provider, ["".join(pieces) for pieces in tracking], meta
