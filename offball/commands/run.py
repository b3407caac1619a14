"""From files to pictures in one command."""

import math
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from offball.commands import upload
from offball.commands.output import (
    JsonOption,
    KeyOption,
    UrlOption,
    bar,
    connected,
    exit_codes,
    print_json,
    throwaway,
    watched,
)

if TYPE_CHECKING:
    from offball.client import Client, Json

APART = 10.0  # s between the moments that are chosen
BEFORE, AFTER = 6.0, 2.0  # s of a clip, around its moment

app = typer.Typer()

Peak = tuple[int, float]


def _moment(text: str) -> Peak:
    period, _, clock = text.rpartition("/")
    minutes, _, seconds = clock.rpartition(":")
    try:
        if math.isfinite(time := 60 * int(minutes or 0) + float(seconds)):
            return int(period or 1), time
    except ValueError:
        pass
    raise typer.BadParameter(f"{text!r} is not like 95.5, 1:35.5 or 2/1:35.5", param_hint="--at")


def _check_within(moments: list[Peak], periods: "list[Json]") -> None:
    """The nearest map to a moment outside its period would be saved under the wrong time."""
    spans = {one["period"]: (one["start"], one["end"]) for one in periods}
    for period, time in moments:
        if period not in spans:
            raise typer.BadParameter(f"the match has no period {period}", param_hint="--at")
        start, end = spans[period]
        if not start - 1 <= time <= end + 1:
            why = f"period {period} runs from {start:g} to {end:g} s"
            raise typer.BadParameter(why, param_hint="--at")


def peaks(client: "Client", match_id: str, model: str, count: int, job: str) -> list[Peak]:
    """The moments of highest team value, no two of them close.

    Events come first: between them the value often peaks with the ball already in the goal.
    """
    path, chosen = f"/v1/matches/{match_id}", list[Peak]()
    series = client.get(f"{path}/series/{model}", players=False, job=job).json()
    events = client.get(f"{path}/events").json()
    acted = {(e["Period"], round(e["Start Time [s]"], 1)) for e in events if e["From"]}
    rows = zip(series["team_value"], series["period"], series["time"], strict=True)
    ranked = (
        ((period, round(time, 1)) in acted, value, period, time) for value, period, time in rows
    )
    for *_, period, time in sorted(ranked, reverse=True):
        if len(chosen) == count:
            break
        if all(period != other or abs(time - then) >= APART for other, then in chosen):
            chosen.append((period, time))
    return chosen


@app.command()
def run(
    sport: upload.SportOption,
    files: upload.FilesArgument = None,
    model: Annotated[list[str] | None, typer.Option(help="Repeatable. ppcf, if left out.")] = None,
    provider: upload.ProviderOption = "common",
    event_provider: upload.EventProviderOption = None,
    events: upload.EventsOption = None,
    meta: upload.MetaOption = None,
    name: upload.NameOption = None,
    options: upload.OptionsOption = None,
    at: Annotated[
        list[str] | None, typer.Option(help="A moment, as 1:35.5 or in period 2 as 2/1:35.5.")
    ] = None,
    top: Annotated[int, typer.Option(min=1, help="Without --at, draw this many peaks.")] = 5,
    svg: Annotated[bool, typer.Option("--svg", help="SVG instead of PNG.")] = False,
    clip: Annotated[bool, typer.Option("--clip", help="Also animate the first moment.")] = False,
    out: Annotated[Path, typer.Option(help="Where the files go.")] = Path("offball-out"),
    as_json: JsonOption = False,
    url: UrlOption = None,
    key: KeyOption = None,
) -> None:
    """Go from a match's files to pictures. With no --url, on a throwaway service."""
    roles, given = upload.by_role(files, events, meta), upload.read_options(options)
    asked, written = [_moment(text) for text in at or []], []
    with exit_codes():
        out.mkdir(parents=True, exist_ok=True)
    with (
        nullcontext((url, key)) if url else throwaway(as_json) as service,
        connected(*service) as client,
    ):
        about = {"provider": provider, "event_provider": event_provider, "options": given}
        job = upload.send(client, sport, roles, as_json, **about, name=name)
        match = watched(client, job, "Reading", as_json)
        match_id = match["match_id"]
        if not as_json:
            upload.describe(match)
        _check_within(asked, match["periods"])
        for each in dict.fromkeys(model or ["ppcf"]):
            job = client.run("maps", match_id=match_id, model=each)
            watched(client, job, f"Computing {each}", as_json)
            moments = asked or peaks(client, match_id, each, top, job["id"])
            with bar(f"Drawing {each}", as_json) as advance:
                for done, (period, time) in enumerate(moments, 1):
                    file = out / f"{each}-period{period}-{time:07.2f}s.{'svg' if svg else 'png'}"
                    where: Json = {"period": period, "time": time, "job": job["id"]}
                    written.append(client.picture(match_id, file, each, **where))
                    advance(done / len(moments))
            written.append(client.save(f"/v1/jobs/{job['id']}/result", out / f"{each}-totals.json"))
            if clip:
                period, time = moments[0]
                window: Json = {"period": period, "start": time - BEFORE, "end": time + AFTER}
                window |= {"model": each, "job": job["id"]}
                with bar(f"Animating {each}", as_json) as advance:
                    file = out / f"{each}.gif"
                    written.append(client.clip(match_id, file, advance, **window))
        link = client.link(match_id) if url else None
    if as_json:
        paths = [str(file) for file in written]
        print_json(
            {"match_id": match_id, "quality": match["quality"], "files": paths, "viewer": link}
        )
    else:
        typer.echo("\n".join(map(str, [*written, *filter(None, [link])])))
