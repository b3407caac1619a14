"""A tenant's own limits."""

from typing import Annotated

import typer

from offball.commands.backend import DATA_DIR, DataDir, opened

app = typer.Typer()


@app.command()
def limits(
    tenant: Annotated[str, typer.Option()],
    rate: Annotated[float | None, typer.Option(min=0, max=1e9, help="Requests a second.")] = None,
    queued_jobs: Annotated[int | None, typer.Option(min=0, max=10**9)] = None,
    storage_bytes: Annotated[int | None, typer.Option(min=0, max=10**18)] = None,
    live_streams: Annotated[int | None, typer.Option(min=0, max=10**9)] = None,
    live_connections: Annotated[int | None, typer.Option(min=0, max=10**9)] = None,
    live_message_bytes: Annotated[int | None, typer.Option(min=0, max=16_000_000)] = None,
    live_frame_rate: Annotated[float | None, typer.Option(min=0, max=1e9)] = None,
    data_dir: DataDir = DATA_DIR,
) -> None:
    """Print a tenant's usage and limits, after setting those given. 0 restores the default."""
    from services.tenants.limits import assign, usage

    given = {"rate": rate, "queued_jobs": queued_jobs, "storage_bytes": storage_bytes}
    given |= {"live_streams": live_streams, "live_connections": live_connections}
    given |= {"live_message_bytes": live_message_bytes, "live_frame_rate": live_frame_rate}
    with opened(data_dir) as backend:
        assign(backend, tenant, **{k: value for k, value in given.items() if value is not None})
        with backend.read() as db:
            typer.echo(usage(db, backend.settings, tenant).model_dump_json(indent=2))
