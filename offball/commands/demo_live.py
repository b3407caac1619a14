"""The demo's live stream."""

import json
from collections import Counter
from pathlib import Path

import typer

from models.domain.options import Options
from models.domain.quality import Quality
from models.preparation.prepare import prepare
from models.simulation import simulate
from offball.client import Client
from offball.commands.output import bar, watched
from offball.commands.replay import play
from services.live.replay import stream_fields

SECONDS = 30
ALERT = 0.1


def stream_soccer(client: Client, out: Path) -> None:
    """Play a simulated half-minute into a stream, and write all that its connection was sent."""
    match = prepare(simulate("soccer", SECONDS), "soccer", Options(), Quality())
    with client.live(**stream_fields(match), models=["ppcf", "threat"], name="Demo live") as stream:
        seldom = {"rate": 0.2}
        stream.subscribe(maps=seldom, forecast=seldom, passes=seldom, totals=seldom, alert=ALERT)
        with bar("Soccer: live stream") as advance:
            play(stream, match, 0, advance)
        job = stream.end()
        messages = list(stream)
    watched(client, job, "Soccer: the stream's match")
    (file := out / "soccer-live.jsonl").write_text("".join(f"{json.dumps(m)}\n" for m in messages))
    kinds = Counter(message["type"] for message in messages)
    says = ", ".join(f"{count} {kind}" for kind, count in kinds.most_common() if count > 1)
    typer.echo(f"  {file.name:<34} messages: {says}")
