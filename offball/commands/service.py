"""Running the service."""

import socket
from pathlib import Path
from typing import Annotated

import typer

from offball.commands import limits
from offball.commands.backend import DATA_DIR, DataDir, configured, fail, opened

FIRST_TENANT = "default"

app = typer.Typer()
app.add_typer(limits.app)

Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")]


def _listen(host: str, port: int) -> tuple[socket.socket, str]:
    family, shown = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        fail(f"cannot listen on {shown}:{port}: {error.strerror}")
    return listener, f"http://{shown}:{listener.getsockname()[1]}"


@app.command()
def serve(host: Host = "127.0.0.1", port: Port = 8000, data_dir: DataDir = DATA_DIR) -> None:
    """Migrate, then run the API and a worker. The first start prints a key."""
    from offball.supervisor import supervise
    from services.tenants import keys

    listener, address = _listen(host, port)
    with opened(data_dir, migrate=True) as backend:
        if not keys.list_all(backend):
            typer.echo(f"Your API key, shown only once: {keys.create(backend, FIRST_TENANT)}")
        typer.echo(f"offball is at {address}")
        supervise(backend, listener)


@app.command()
def api(host: Host = "127.0.0.1", port: Port = 8000, data_dir: DataDir = DATA_DIR) -> None:
    """Run the API alone."""
    from api.app import serve
    from services.core import logs

    listener, address = _listen(host, port)
    with opened(data_dir) as backend:
        backend.engine.dispose()
    typer.echo(f"offball is at {address}")
    logs.configure(backend.settings)
    serve(backend.settings, listener)


@app.command()
def worker(data_dir: DataDir = DATA_DIR) -> None:
    """Run a worker alone."""
    from offball.supervisor import supervise

    with opened(data_dir) as backend:
        supervise(backend)


@app.command()
def migrate(data_dir: DataDir = DATA_DIR) -> None:
    """Bring the database to this version's schema."""
    with opened(data_dir, migrate=True):
        typer.echo("The database is up to date.")


@app.command()
def backup(file: Path, data_dir: DataDir = DATA_DIR) -> None:
    """Copy the SQLite database to a new file. The service may go on running."""
    from services.storage.backup import back_up

    with configured(data_dir) as settings:
        back_up(settings, file)


@app.command()
def restore(file: Path, data_dir: DataDir = DATA_DIR) -> None:
    """Make a new data directory from a backup."""
    from services.storage import backup

    with configured(data_dir) as settings:
        backup.restore(settings, file)
