"""What the client commands share: options, progress bars, output and exit codes."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from enum import IntEnum
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from offball.errors import JobError, OffballError

if TYPE_CHECKING:
    from offball.client import Client, Json

UrlOption = Annotated[str | None, typer.Option(envvar="OFFBALL_URL", help="The service's address.")]
KeyOption = Annotated[
    str | None,
    typer.Option(envvar="OFFBALL_KEY", help="Prefer the variable: other users can see arguments."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, and no progress bars.")]


class Exit(IntEnum):
    REFUSED = 1  # the request, or a local file
    USAGE = 2
    JOB_FAILED = 3
    UNAVAILABLE = 4
    BAD_KEY = 5
    TIMED_OUT = 6


def plain(text: object) -> str:
    """Names from uploads must not steer the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in str(text))


def _stop(code: Exit, message: object) -> NoReturn:
    typer.echo(f"offball: {plain(message)}", err=True)
    raise typer.Exit(code)


@contextmanager
def exit_codes() -> Iterator[None]:
    import httpx

    try:
        yield
    except JobError as error:
        _stop(Exit.JOB_FAILED, error)
    except OffballError as error:
        status = error.status or 0
        if status in (401, 403):
            _stop(Exit.BAD_KEY, error.detail)
        _stop(Exit.UNAVAILABLE if status >= 500 or status == 429 else Exit.REFUSED, error.detail)
    except (httpx.InvalidURL, httpx.UnsupportedProtocol):
        _stop(Exit.USAGE, "--url: must look like http://127.0.0.1:8000")
    except httpx.TransportError as error:
        _stop(Exit.UNAVAILABLE, f"cannot reach {error.request.url.netloc.decode()}: {error}")
    except TimeoutError as error:
        _stop(Exit.TIMED_OUT, error)
    except BrokenPipeError:
        raise  # `| head`, which Typer ends quietly
    except OSError as error:
        _stop(Exit.REFUSED, f"{error.filename}: {error.strerror}" if error.filename else error)


@contextmanager
def connected(url: str | None, key: str | None) -> Iterator["Client"]:
    from offball.client import Client

    with exit_codes(), Client(url, key) as client:
        yield client


@contextmanager
def bar(label: str, hidden: bool = False) -> Iterator[Callable[[float], None]]:
    """The bar goes to standard error, so that standard output can be piped."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    name = TextColumn("{task.description:<44}", markup=False)
    columns = name, BarColumn(20), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), disable=hidden) as progress:
        task = progress.add_task(plain(label), total=1)
        yield lambda done: progress.update(task, completed=done)
        progress.update(task, completed=1)


def watched(
    client: "Client",
    job: Mapping[str, Any],
    label: str,
    hidden: bool = False,
    timeout: float = float("inf"),
) -> "Json":
    with bar(label, hidden) as advance:
        return client.wait(job, None if hidden else advance, timeout)


def print_json(value: Any) -> None:
    typer.echo(json.dumps(value, indent=2))
