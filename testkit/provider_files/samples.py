"""The providers' own samples: those installed with kloppy, and those in ../shared."""

from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from testkit.data import shared

KLOPPY = Path(find_spec("kloppy").origin).parent / "tests/files"


@dataclass(frozen=True)
class Sample:
    """Files are separated by spaces. What is expected is left out where positions are made up."""

    provider: str
    tracking: str
    meta: str = ""
    directions: str = ""  # the home team's, by period
    keepers: str = ""
    events: str = ""

    def paths(self, role):
        names = getattr(self, role).split()
        return [shared(f"data/soccer/{name}") if "/" in name else KLOPPY / name for name in names]


_HAWKEYE = " ".join(
    f"hawkeye_{minute}.football.samples.{kind}"
    for kind in ("ball", "centroids")
    for minute in ("1_1", "2_46")
)
_TRACAB = ("-x +x", "Home_1 Away_12")
_SKILLCORNER = ("-x +x", "Home_1 Away_1")
_STATSPERFORM = ("-x +x", "Home_40 Away_1")
_SECONDSPECTRUM = "second_spectrum_fake_metadata.xml second_spectrum_fake_metadata.json"

SAMPLES = {
    "tracab": Sample("tracab", "tracab_raw.dat", "tracab_meta.xml", *_TRACAB),
    "tracab json": Sample("tracab", "tracab_raw.json", "tracab_meta.json", *_TRACAB),
    **{
        f"tracab meta {n}": Sample("tracab", "tracab_raw.dat", f"tracab_meta_{n}.xml", *_TRACAB)
        for n in (2, 3, 4)
    },
    "secondspectrum": Sample("secondspectrum", "second_spectrum_fake_data.jsonl", _SECONDSPECTRUM),
    "secondspectrum bom": Sample(
        "secondspectrum", "second_spectrum_fake_data_utf8sig.jsonl", _SECONDSPECTRUM
    ),
    **{
        f"skillcorner{kind}": Sample(
            "skillcorner",
            f"skillcorner_structured_data{kind}.json",
            "skillcorner_match_data.json",
            *_SKILLCORNER,
        )
        for kind in ("", "_timestamp")
    },
    "skillcorner new": Sample(
        "skillcorner", "skillcorner_v3_raw_data.jsonl", "skillcorner_meta_data.json", *_SKILLCORNER
    ),
    **{
        f"pff {n}": Sample(
            "pff", f"pff_{n}.jsonl", f"pff_metadata_{n}.json pff_rosters_{n}.json", *expected
        )
        for n, *expected in (
            (3812, "-x +x", "Home_16 Away_23"),
            (10517, "+x -x -x +x", "Home_23 Away_1"),
        )
    },
    **{
        f"statsperform {form}": Sample(
            "statsperform",
            "statsperform_tracking_ma25.txt",
            f"statsperform_tracking_ma1.{form}",
            *_STATSPERFORM,
        )
        for form in ("xml", "json")
    },
    "signality": Sample(
        "signality",
        "signality_p1_raw_data_subset.json signality_p2_raw_data_subset.json",
        "signality_meta_data.json signality_venue_information.json",
        "+x -x",
        "Home_45 Away_1",
    ),
    "hawkeye": Sample("hawkeye", _HAWKEYE, "hawkeye_meta.xml", "+x -x", "Home_21 Away_1"),
    "sportec": Sample("sportec", "sportec_positional.xml", "sportec_meta.xml"),
    "sportec referee": Sample("sportec", "sportec_positional_w_referee.xml", "sportec_meta.xml"),
    "sportec dfl": Sample(
        "sportec",
        "dfl-30s/positions.xml.gz",
        "dfl-30s/info.xml.gz",
        "-x",
        "Home_20 Away_27",
        "dfl-30s/events.xml.gz",
    ),
    "epts": Sample("metrica_epts", "epts_metrica_tracking.txt", "epts_metrica_metadata.xml"),
    "epts empty values": Sample(
        "metrica_epts",
        "epts_metrica_tracking_with_empty_values.txt",
        "epts_metrica_metadata_unused_sensor.xml",
    ),
    "epts no score": Sample(
        "metrica_epts", "epts_metrica_tracking.txt", "epts_metrica_metadata_without_score.xml"
    ),
    "epts 84 s": Sample(
        "metrica_epts",
        "metrica-epts-84s/tracking.txt.gz",
        "metrica-epts-84s/metadata.xml.gz",
        "-x -x",
        "Home_11 Away_28",
        "metrica-epts-84s/events.json.gz",
    ),
    "metrica": Sample(
        "metrica", "metrica_home.csv metrica_away.csv", "", "+x -x", "Home_11 Away_25"
    ),
    "koeln 4 min": Sample(
        "common",
        "koeln-bayern-4min/tracking.csv.gz",
        "",
        "+x",
        "Home_1 Away_1",
        "koeln-bayern-4min/events.csv",
    ),
    "koeln 20 min": Sample(
        "common",
        "koeln-bayern-20min/home_tracking.csv.gz koeln-bayern-20min/away_tracking.csv.gz",
        "",
        "+x",
        "Home_1 Away_1",
        "koeln-bayern-20min/events.csv",
    ),
}
