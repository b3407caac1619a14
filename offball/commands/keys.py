"""Managing API keys."""

from typing import Annotated, Literal

import typer

from offball.commands.backend import DATA_DIR, DataDir, fail, opened

app = typer.Typer(help="Create, list and revoke API keys.", no_args_is_help=True)


@app.command()
def create(
    tenant: Annotated[str, typer.Option(help="Keys of one tenant share its matches.")],
    role: Literal["read", "write"] = "write",
    data_dir: DataDir = DATA_DIR,
) -> None:
    """Print a new key. It cannot be shown again."""
    from services.tenants import keys

    if not tenant.strip() or not tenant.isprintable():
        fail("--tenant: must be a printable name")
    with opened(data_dir) as backend:
        typer.echo(keys.create(backend, tenant.strip(), role))


@app.command("list")
def list_keys(data_dir: DataDir = DATA_DIR) -> None:
    """Print each key's id, tenant, role, creation date and state."""
    from services.tenants import keys

    with opened(data_dir) as backend:
        for key in keys.list_all(backend):
            state = "revoked" if key.revoked_at else "active"
            typer.echo(f"{key.id}\t{key.tenant}\t{key.role}\t{key.created_at:%Y-%m-%d}\t{state}")


@app.command()
def revoke(
    key: Annotated[str, typer.Argument(help="The key, or its id.")], data_dir: DataDir = DATA_DIR
) -> None:
    """Stop a key from working."""
    from services.tenants import keys

    with opened(data_dir) as backend:
        keys.revoke(backend, key)
