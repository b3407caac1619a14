"""A page with text, a key and a colour bar. Lengths are inches, and a page is PAGE inches wide."""

import io
import logging
import threading
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.image import BboxImage
from matplotlib.text import Text
from matplotlib.transforms import Bbox, TransformedBbox
from PIL import Image

from services.rendering.formats import Picture
from services.rendering.heat import colours
from services.rendering.legend import LEGEND, Roster, Scale, printable

PAGE, EDGE = 12.0, 0.3
MUTED = "#5d6975"
BAR = 3.8  # the colour bar's length
# These usual fonts of Linux and macOS have the scripts that Matplotlib's DejaVu Sans lacks.
FALLBACK_FONTS = [
    "Noto Sans CJK JP",
    "WenQuanYi Micro Hei",
    "Noto Sans Thai",
    "Noto Sans Devanagari",
    "Arial Unicode MS",
]

LegendEntry = tuple[str, str, str]  # a symbol, its colour and what it means

_lock = threading.Lock()  # Matplotlib's settings, fonts and text caches are shared between threads.

# A fallback font with no bold would get a warning at every size.
logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
_installed = set(fontManager.get_font_names())
_fonts = ["sans-serif", *(name for name in FALLBACK_FONTS if name in _installed)]


@contextmanager
def drawing() -> Iterator[None]:
    """Hold Matplotlib with our settings, which must not reach a notebook's own plots."""
    # An SVG keeps its text as text, so that the reader's own fonts draw any script.
    with _lock, matplotlib.rc_context({"font.family": _fonts, "svg.fonttype": "none"}):
        yield


class NotebookFigure(Figure):
    """Jupyter shows a plain figure only once pyplot has drawn one."""

    def _repr_png_(self) -> bytes:
        out = io.BytesIO()
        self.savefig(out, format="png")
        return out.getvalue()


def ticks(scale: Scale, ceiling: float, roster: Roster) -> list[str]:
    """Label a colour bar's two ends and its middle."""
    if scale.two_sided:
        return [roster.name("away"), "Even", roster.name("home")]
    return ["0", *(f"{100 * ceiling * part:.3g}%" for part in (0.5, 1))]


class Canvas:
    def __init__(self, height: float, picture: Picture) -> None:
        self.height = height
        self.form = picture.form
        self.figure = NotebookFigure((PAGE, height), dpi=picture.width / PAGE, facecolor="white")
        self.agg: Any = FigureCanvasAgg(self.figure)

    def axes(self, left: float, top: float, width: float, height: float) -> Any:
        bottom = 1 - (top + height) / self.height
        return self.figure.add_axes((left / PAGE, bottom, width / PAGE, height / self.height))

    def text(self, left: float, top: float, text: str, size: float = 11, **style: Any) -> Text:
        style = {"color": LEGEND.ink, "va": "center", "parse_math": False, **style}
        return self.figure.text(left / PAGE, 1 - top / self.height, text, size=size, **style)

    def right_of(self, text: Text) -> float:
        return float(text.get_window_extent().x1 / self.figure.dpi)

    def heading(self, title: str, subtitle: str) -> Text:
        """Draw both, and give the subtitle."""
        self.text(EDGE, 0.36, printable(title, 70), 17, weight="bold")
        return self.text(EDGE, 0.7, printable(subtitle, 125), color=MUTED)

    def colour_bar(self, top: float, scale: Scale, labels: Sequence[str]) -> list[Text]:
        """Draw the bar, and give its labels."""
        left = PAGE - EDGE - BAR
        box = Bbox.from_bounds(
            left / PAGE, 1 - (top + 0.28) / self.height, BAR / PAGE, 0.14 / self.height
        )
        bar = BboxImage(TransformedBbox(box, self.figure.transFigure), interpolation="nearest")
        bar.set_data(colours(scale)[None])
        self.figure.add_artist(bar)
        self.text(PAGE - EDGE, top, scale.meaning, 9.5, ha="right", color=MUTED)
        aligned = enumerate(zip(labels, ("left", "center", "right"), strict=True))
        return [
            self.text(left + at * BAR / 2, top + 0.42, label, 9.5, ha=align)
            for at, (label, align) in aligned
        ]

    def key(self, top: float, entries: Sequence[LegendEntry]) -> None:
        left = EDGE
        for symbol, colour, meaning in entries:
            for text, shade, gap in ((symbol, colour, 0.06), (meaning, LEGEND.ink, 0.24)):
                left = self.right_of(self.text(left, top, text, 10.5, color=shade)) + gap

    def pixels(self) -> Image.Image:
        """Give what was last drawn."""
        return Image.fromarray(np.asarray(self.agg.buffer_rgba())).convert("RGB")

    def encode(self) -> bytes:
        if self.form == "png":
            self.agg.draw()
            return png(self.pixels())
        out = io.BytesIO()
        self.figure.savefig(out, format="svg", metadata={"Date": None})
        return out.getvalue()


def png(image: Image.Image) -> bytes:
    out = io.BytesIO()
    image.save(out, "PNG", compress_type=zlib.Z_RLE)  # on a map, as small as a search and quicker
    return out.getvalue()


@contextmanager
def page(height: float, picture: Picture) -> Iterator[Canvas]:
    with drawing():
        yield Canvas(height, picture)
