"""The commands that fetch reports from a service, and place a match in its video."""

from pathlib import Path
from typing import Annotated

import typer

from offball.commands.output import KeyOption, UrlOption, bar, connected
from offball.commands.pairs import Pairs, query_of
from offball.commands.remote import PANEL
from offball.commands.upload import read_video_starts

app = typer.Typer()

OutOption = Annotated[Path, typer.Option("--out", "-o", help="A .html or .pdf file.")]


@app.command(rich_help_panel=PANEL)
def report(
    match: str, out: OutOption = Path("report.html"), url: UrlOption = None, key: KeyOption = None
) -> None:
    """Write a match's report, analysing the match if need be."""
    with connected(url, key) as client:
        with bar("Analysing") as advance:
            client.analyse(match, advance)
        typer.echo(client.report(match, out))


@app.command(rich_help_panel=PANEL)
def scout(
    squad: Annotated[str, typer.Argument(help="The team's name.")],
    pairs: Pairs = None,
    out: OutOption = Path("scouting.html"),
    url: UrlOption = None,
    key: KeyOption = None,
) -> None:
    """Write the report on one team's matches: offball scout Köln last_days=60 -o koeln.pdf"""
    selection = query_of(pairs)
    with connected(url, key) as client:
        typer.echo(client.team_report(squad, out, **selection))


@app.command(rich_help_panel=PANEL)
def video(
    match: str,
    starts: Annotated[list[str] | None, typer.Argument(help="PERIOD=TIME, as 2=47:31.")] = None,
    url: UrlOption = None,
    key: KeyOption = None,
) -> None:
    """Set and print when each period begins in the video: offball video ID 1=0:42 2=47:31"""
    given = read_video_starts(starts)
    with connected(url, key) as client:
        known = client.set_video_starts(match, given) if given else None
        for period, start in sorted((known or client.match(match)["video_starts"]).items()):
            typer.echo(f"{period}={start:.10g}")
