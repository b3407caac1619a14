"""A first look: a simulated match, from upload to map, on a throwaway service."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from offball.client import Client, Json

app = typer.Typer()


def _wait(client: "Client", job: "Json", label: str) -> "Json":
    from rich.progress import Progress

    with Progress() as progress:
        bar = progress.add_task(label, total=1)
        return client.wait(job, lambda done: progress.update(bar, completed=done))


@app.command()
def demo(
    out: Annotated[Path, typer.Option(help="Where the files go.")] = Path("offball-demo"),
) -> None:
    """Post a simulated match to a throwaway service, and write one of its maps."""
    from models.simulation import simulate
    from offball.client import Client
    from offball.embedded import embedded
    from services import exports

    out.mkdir(parents=True, exist_ok=True)
    with (
        TemporaryDirectory() as folder,
        embedded(Path(folder)) as service,
        Client(service.url, service.key) as client,
    ):
        match = simulate("soccer", 300, rate=25)
        tracking, events = out / "simulated-tracking.csv", out / "simulated-events.csv"
        exports.tracking_table(match, match.players, simulated=True).write_csv(tracking)
        exports.events_table(match.events, simulated=True).write_csv(events)
        job = client.upload("soccer", [tracking], [events], name="Simulated soccer")
        match_id = _wait(client, job, "Reading a simulated match")["match_id"]
        job = client.run("maps", match_id=match_id, model="ppcf", frames="all")
        frames = _wait(client, job, "Computing pitch control  ")["frames"]
        for form in ("json", "geojson"):
            query = {"period": 1, "time": 60, "format": form}
            answer = client.request("GET", f"/v1/matches/{match_id}/maps/ppcf", params=query)
            (out / f"simulated-ppcf.{form}").write_bytes(answer.content)
    typer.echo(f"Computed {frames:,} maps. The match, and its map at 60 s, are in {out}/")
