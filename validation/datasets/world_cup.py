"""The 2022 World Cup (StatsBomb open data) from flattened Parquet, read as any upload is."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from models.domain.match import Match
from testkit.reading import read

_NAMED = ("type", "outcome", "body_part")
_PLAIN = ("end_location", "cross", "freeze_frame")


def _event(row: dict[str, Any]) -> dict[str, Any]:
    event = {name: row[name] for name in ("id", "index", "period", "timestamp", "location")}
    event |= {"duration": row["duration"], "tactics": row["tactics"]}
    event["type"] = {"id": 0, "name": row["type"]}
    for name in ("team", "possession_team", "player"):
        if row[name]:
            event[name] = {"id": int(row[f"{name}_id"]), "name": row[name]}
    event["position"] = {"id": int(row["position"] == "Goalkeeper")}
    part = row["type"].lower().strip("*").replace(" ", "_")
    event[part] = {name: row.get(f"{part}_{name}") for name in _PLAIN} | {
        name: {"id": 0, "name": value} for name in _NAMED if (value := row.get(f"{part}_{name}"))
    }
    if name := row["substitution_replacement"]:
        event[part]["replacement"] = {"id": int(row["substitution_replacement_id"]), "name": name}
    return event


def _frames(path: Path) -> str:
    figure = pl.struct("teammate", "actor", "keeper", location=pl.concat_list("x", "y"))
    frames = pl.read_parquet(path).group_by(event_uuid="id", maintain_order=True)
    return frames.agg(freeze_frame=figure).write_json()


def matches(folder: Path) -> Iterator[Match]:
    """In order of play. `folder` has events_ID.parquet, frames_ID.parquet and the match list."""
    listed = pl.read_parquet(folder / "matches_43_106.parquet").sort("match_date", "kick_off")
    for number, home in listed["match_id", "home_team"].rows():
        rows = pl.read_parquet(folder / f"events_{number}.parquet").iter_rows(named=True)
        events = json.dumps([_event(row) for row in rows])
        frames = _frames(folder / f"frames_{number}.parquet")
        yield read([], events, frames, provider="statsbomb", team_names={"home": home})


def statsbomb_xg(folder: Path) -> pl.DataFrame:
    """StatsBomb's own chance and the outcome, for each shot that is not a penalty."""
    columns = ["type", "shot_type", "shot_outcome", "shot_statsbomb_xg"]
    events = pl.concat(pl.read_parquet(path, columns=columns) for path in folder.glob("events_*"))
    shots = events.filter(pl.col("type") == "Shot", pl.col("shot_type") != "Penalty")
    return shots.select(chance="shot_statsbomb_xg", goal=pl.col("shot_outcome") == "Goal")
