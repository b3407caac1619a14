"""The commands that call a running service."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from offball.commands.output import (
    JsonOption,
    KeyOption,
    UrlOption,
    bar,
    connected,
    plain,
    print_json,
    watched,
)
from offball.commands.pairs import Pairs, fields, query_of
from offball.commands.upload import (
    EventProviderOption,
    EventsOption,
    FilesArgument,
    MetaOption,
    NameOption,
    OptionsOption,
    ProviderOption,
    SportOption,
    VideoStartOption,
    by_role,
    describe,
    read_options,
    read_video_starts,
    send,
)

if TYPE_CHECKING:
    from offball.client import Client, Job

PANEL = "Calling a service"

TABLE_COLUMNS = {
    "moments": "period time team threat player_name free_player_name outcome",
    "passes": "id period time player_name receiver_name completed value best_receiver_name missed",
    "runs": "id period start player type value found led_to_shot",
    "players": "name squad role threat_offered space_opened pass_value_added threat_conceded",
}

app = typer.Typer()

WaitOption = Annotated[bool, typer.Option(help="Stay until the job ends.")]
Timeout = Annotated[float | None, typer.Option(min=0, help="Seconds to wait. The job goes on.")]


def _print_rows(rows: Iterable[Mapping[str, Any]], columns: Sequence[str]) -> None:
    """Print a line for each row, for grep and cut. Rich would wrap or cut cells to fit a width."""
    cells = [[plain("-" if row[name] is None else row[name]) for name in columns] for row in rows]
    lines = [[name.upper() for name in columns], *cells]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        typer.echo("  ".join(map(str.ljust, line, widths)).rstrip())


def _follow(client: "Client", job: "Job", wait: bool, timeout: float | None, as_json: bool) -> None:
    """Print the id that the next command needs, or with --json the result."""
    result = None
    if wait:
        limit = float("inf") if timeout is None else timeout
        result = watched(client, job, f"Running the {job['kind']} job", as_json, limit)
    if as_json:
        print_json(job if result is None else {"job_id": job["id"]} | result)
    elif result and job["kind"] == "ingest":
        describe(result)
        typer.echo(result["match_id"])
    else:
        typer.echo(job["id"])


@app.command(rich_help_panel=PANEL)
def upload(
    sport: SportOption,
    files: FilesArgument = None,
    provider: ProviderOption = "common",
    event_provider: EventProviderOption = None,
    events: EventsOption = None,
    meta: MetaOption = None,
    name: NameOption = None,
    external_id: Annotated[str | None, typer.Option(help="The match's id in your system.")] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace the match that has this external id.")
    ] = False,
    date: Annotated[str | None, typer.Option(help="When it was played, as 2026-03-14.")] = None,
    tag: Annotated[list[str] | None, typer.Option(help="For batches. Repeatable.")] = None,
    options: OptionsOption = None,
    video_start: VideoStartOption = None,
    report: Annotated[
        Path | None, typer.Option(help="Analyse it too, and write its report as .html or .pdf.")
    ] = None,
    wait: WaitOption = True,
    timeout: Timeout = None,
    as_json: JsonOption = False,
    url: UrlOption = None,
    key: KeyOption = None,
) -> None:
    """Upload a match and print its id."""
    roles = by_role(files, events, meta)
    given = read_options(options)
    if report and not wait:
        raise typer.BadParameter("there is no report without waiting", param_hint="--report")
    with connected(url, key) as client:
        about = {"provider": provider, "event_provider": event_provider, "options": given}
        about |= {"name": name, "date": date, "tags": tag}
        about |= {"external_id": external_id, "replace": replace}
        about |= {"video_starts": read_video_starts(video_start) or None}
        job = send(client, sport, roles, as_json, **about)
        _follow(client, job, wait, timeout, as_json)
        if report:
            with bar("Writing the report", as_json):
                client.report(client.wait(job)["match_id"], report)


@app.command(rich_help_panel=PANEL)
def correct(
    match: str,
    pairs: Pairs = None,
    wait: WaitOption = True,
    timeout: Timeout = None,
    as_json: JsonOption = False,
    url: UrlOption = None,
    key: KeyOption = None,
) -> None:
    """Read a match again with other options: offball correct ID home_direction.1=-x"""
    options = fields(pairs)
    with connected(url, key) as client:
        _follow(client, client.correct(match, **options), wait, timeout, as_json)


@app.command(rich_help_panel=PANEL)
def submit(
    kind: Annotated[str, typer.Argument(help="maps, timing, ball, clip, report, …")],
    pairs: Pairs = None,
    wait: WaitOption = True,
    timeout: Timeout = None,
    as_json: JsonOption = False,
    url: UrlOption = None,
    key: KeyOption = None,
) -> None:
    """Run a job and print its id: offball submit maps match_id=ID model=ppcf"""
    body = fields(pairs)
    with connected(url, key) as client:
        _follow(client, client.run(kind, **body), wait, timeout, as_json)


@app.command(rich_help_panel=PANEL)
def wait(
    job: str,
    timeout: Timeout = None,
    as_json: JsonOption = False,
    url: UrlOption = None,
    key: KeyOption = None,
) -> None:
    """Stay until a job ends."""
    with connected(url, key) as client:
        _follow(client, client.job(job), True, timeout, as_json)


@app.command(rich_help_panel=PANEL)
def fetch(
    path: Annotated[str, typer.Argument(help="A route below /v1.")],
    pairs: Pairs = None,
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", help="A file in the format of its suffix. Lists are whole."),
    ] = None,
    url: UrlOption = None,
    key: KeyOption = None,
) -> None:
    """Get any result: offball fetch matches/ID/maps/ppcf time=60 -o map.png"""
    route = f"/v1/{path.lstrip('/').removeprefix('v1/')}"
    query = query_of(pairs)
    with connected(url, key) as client:
        if out:
            client.save(route, out, **query)
        else:
            typer.echo(client.get(route, **query).content, nl=False)


@app.command(rich_help_panel=PANEL)
def table(
    name: Literal["moments", "passes", "runs", "players"],
    pairs: Pairs = None,
    match: Annotated[str | None, typer.Option(help="Without it, players of all matches.")] = None,
    rows: Annotated[int, typer.Option(min=1, max=1000, help="How many to print.")] = 30,
    as_json: JsonOption = False,
    url: UrlOption = None,
    key: KeyOption = None,
) -> None:
    """Print a table, analysing the match if need be: offball table moments --match ID team=home"""
    from urllib.parse import quote

    if not match and name != "players":
        raise typer.BadParameter(f"{name} are those of one match", param_hint="--match")
    path = f"/v1/matches/{quote(match, safe='')}" if match else "/v1"
    with connected(url, key) as client:
        if match:
            with bar("Analysing", as_json) as advance:
                client.analyse(match, advance)
        found = client.get(f"{path}/{name}", **{"limit": rows} | query_of(pairs)).json()["items"]
        print_json(found) if as_json else _print_rows(found, TABLE_COLUMNS[name].split())


@app.command(rich_help_panel=PANEL)
def matches(
    sport: str | None = None,
    search: Annotated[str | None, typer.Option(help="Part of its name or a team's.")] = None,
    as_json: JsonOption = False,
    url: UrlOption = None,
    key: KeyOption = None,
) -> None:
    """List the matches, newest first."""
    with connected(url, key) as client:
        found = client.matches(sport=sport, search=search)
        print_json(found) if as_json else _print_rows(found, ["id", "sport", "created_at", "name"])


@app.command(rich_help_panel=PANEL)
def jobs(
    match: str | None = None,
    kind: str | None = None,
    status: str | None = None,
    as_json: JsonOption = False,
    url: UrlOption = None,
    key: KeyOption = None,
) -> None:
    """List the jobs, newest first."""
    with connected(url, key) as client:
        found = client.jobs(match_id=match, kind=kind, status=status)
        columns = ["id", "kind", "match_id", "status", "error"]
        print_json(found) if as_json else _print_rows(found, columns)


@app.command(rich_help_panel=PANEL)
def cancel(
    job: str, as_json: JsonOption = False, url: UrlOption = None, key: KeyOption = None
) -> None:
    """Cancel a job that has not ended, and print its status."""
    with connected(url, key) as client:
        state = client.cancel(job)
        print_json(state) if as_json else typer.echo(state["status"])
