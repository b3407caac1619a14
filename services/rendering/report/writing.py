"""A document as one HTML page, or as a PDF. Neither needs a browser or a system library."""

from functools import cache
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import jinja2
import orjson

from services.rendering.formats import ReportFormat
from services.rendering.report.document import Document

if TYPE_CHECKING:
    import typst

# The page may run nothing and fetch nothing.
CONTENT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"

_FOLDER = files(__package__)


@cache
def _page() -> jinja2.Template:
    text = (_FOLDER / "page.html").read_text("utf-8")
    return jinja2.Environment(autoescape=True, trim_blocks=True).from_string(text)


@cache
def _fonts() -> "typst.Fonts":
    """Matplotlib brings DejaVu Sans, and the system's fonts fill in other scripts."""
    import typst

    matplotlib = find_spec("matplotlib")  # Importing it would take longer than the whole PDF.
    assert matplotlib and matplotlib.origin
    folder = Path(matplotlib.origin).with_name("mpl-data") / "fonts" / "ttf"
    return typst.Fonts(include_embedded_fonts=False, font_paths=[folder])


def _pdf(document: Document) -> bytes:
    """The document reaches Typst as data, so none of its text is read as markup."""
    import typst

    inputs = {"document": orjson.dumps(document).decode()}
    layout = (_FOLDER / "page.typ").read_bytes()
    return typst.compile(layout, font_paths=_fonts(), sys_inputs=inputs)


def write(document: Document, form: ReportFormat) -> bytes:
    if form == "pdf":
        return _pdf(document)
    return _page().render(document=document, policy=CONTENT_POLICY).encode()
