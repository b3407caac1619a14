"""The options and the steps of an upload, for `offball upload` and `offball run`."""

import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from offball.commands.output import bar, plain

if TYPE_CHECKING:
    from offball.client import Client, Job, Json

_FILE: dict[str, Any] = {"exists": True, "dir_okay": False}
_WORDS = {"events": r"event|play.?by.?play|pbp", "meta": r"meta|line.?up|match.?info|^info"}

SportOption = Annotated[str, typer.Option(help="The sport that was played, such as soccer.")]
ProviderOption = Annotated[str, typer.Option(help="Whose format the files are in.")]
EventProviderOption = Annotated[
    str | None, typer.Option(help="Whose format the events are in, if another's.")
]
NameOption = Annotated[str | None, typer.Option(help="Shown in the viewer and on pictures.")]
FilesArgument = Annotated[
    list[Path] | None,
    typer.Argument(help="Tracking, unless a file's name says `event` or `meta`.", **_FILE),
]
EventsOption = Annotated[
    list[Path] | None, typer.Option(help="An event file. Repeatable.", **_FILE)
]
MetaOption = Annotated[
    list[Path] | None, typer.Option(help="A metadata file. Repeatable.", **_FILE)
]
OptionsOption = Annotated[
    str | None, typer.Option(help="The upload's options, as JSON or a file of it.")
]
VideoStartOption = Annotated[
    list[str] | None,
    typer.Option(help="When a period begins in your video, as 2=47:31. Repeatable."),
]


def by_role(
    files: list[Path] | None, events: list[Path] | None, meta: list[Path] | None
) -> dict[str, list[Path]]:
    """A role that has its own option is not guessed, nor one whose word is in every name."""
    roles = {"events": events or [], "meta": meta or []}
    rest = [file for file in files or [] if file not in (*roles["events"], *roles["meta"])]
    for role, words in _WORDS.items():
        named = [file for file in rest if re.search(words, file.name, re.IGNORECASE)]
        if not roles[role] and len(named) < len(rest):
            roles[role], rest = named, [file for file in rest if file not in named]
    if not (rest or roles["events"]):
        raise typer.BadParameter("name a file of tracking, or give --events")
    return {"tracking": rest} | roles


def read_options(options: str | None) -> Any:
    if options is None:
        return None
    try:
        return json.loads(options if "{" in options else Path(options).read_bytes())
    except (ValueError, OSError) as error:
        raise typer.BadParameter(str(error), param_hint="--options") from error


def read_video_starts(texts: list[str] | None) -> dict[int, str]:
    """A time with no period is the first's."""
    starts = {}
    for text in texts or []:
        period, _, time = text.rpartition("=")
        if not re.fullmatch(r"\d{0,3}", period) or not time:
            raise typer.BadParameter(f"{text!r} is not like 1=42.5 or 2=47:31")
        starts[int(period or 1)] = time
    return starts


def list_roles(roles: dict[str, list[Path]], quiet: bool) -> None:
    for role, files in roles.items():
        if files and not quiet:
            typer.echo(plain(f"{role}: {', '.join(file.name for file in files)}"), err=True)


def send(
    client: "Client", sport: str, roles: dict[str, list[Path]], quiet: bool, **fields: Any
) -> "Job":
    list_roles(roles, quiet)
    with bar("Uploading", quiet) as advance:
        parts = roles["tracking"], roles["events"], roles["meta"]
        return client.upload(sport, *parts, on_progress=advance, **fields)


def describe(match: "Json") -> None:
    sizes = (
        f"{match['frames']:,} frames, {len(match['players'])} players, {match['events']:,} events"
    )
    typer.echo(sizes, err=True)
    for subject, finding in match["quality"].items():
        line = f"  {subject}: {finding['action']} ({finding['count']:,}): {finding['detail']}"
        typer.echo(plain(line), err=True)
