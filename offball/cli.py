"""The `offball` command."""

import typer

from offball.commands import demo, keys, remote, replay, reports, run, service

app = typer.Typer(
    help="Space, timing and forecasts from team-sport tracking.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(service.app)
app.add_typer(keys.app, name="keys")
app.add_typer(demo.app)
app.add_typer(run.app)
app.add_typer(remote.app)
app.add_typer(reports.app)
app.add_typer(replay.app)
