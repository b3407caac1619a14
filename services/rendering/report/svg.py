"""The few shapes of a report's drawings, as SVG text. Matplotlib would take seconds for them."""

import html
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from services.rendering.legend import LEGEND

MUTED = "#5d6975"
Attribute = str | float


def _written(value: Attribute) -> str:
    return html.escape(value) if isinstance(value, str) else f"{value:.4g}"


def element(name: str, content: str = "", **attributes: Attribute) -> str:
    """`content` is markup. An underscore in an attribute's name stands for a hyphen."""
    pairs = (f'{key.replace("_", "-")}="{_written(value)}"' for key, value in attributes.items())
    return f"<{name} {' '.join(pairs)}>{content}</{name}>"


def drawing(width: float, height: float, about: str, shapes: Iterable[str]) -> str:
    return element(
        "svg",
        "".join(shapes),
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {width:g} {height:.0f}",
        role="img",
        aria_label=about,
        font_family="system-ui, 'DejaVu Sans', sans-serif",
        stroke_linejoin="round",
    )


def label(x: float, y: float, words: str, size: float, **attributes: Attribute) -> str:
    """The text is centred on the point, unless `text_anchor` says otherwise."""
    usual: dict[str, Attribute] = {"text_anchor": "middle", "fill": MUTED, "font_size": size}
    return element("text", html.escape(words), x=x, y=y + 0.36 * size, **usual | attributes)


def line(points: ArrayLike, colour: str, width: float, **attributes: Attribute) -> str:
    joined = " ".join(f"{x:.1f},{y:.1f}" for x, y in np.asarray(points).tolist())
    usual: dict[str, Attribute] = {"fill": "none", "stroke": colour, "stroke_width": width}
    return element("polyline", "", points=joined, **usual | attributes)


def arrow(points: ArrayLike, colour: str, width: float, dashed: bool = False) -> str:
    path = np.array(points, float)
    behind = path[np.hypot(*(path - path[-1]).T) > 3.5 * width]
    if not len(behind):
        return ""
    tip, way = path[-1], path[-1] - behind[-1]
    along = way / np.hypot(*way) * 3.5 * width
    across = np.array([-along[1], along[0]]) / 2
    dashes = f"{2.5 * width:g} {1.5 * width:g}" if dashed else "none"
    last = np.flatnonzero((path == behind[-1]).all(1))[-1]
    shaft = line([*path[: last + 1], tip - along], colour, width, stroke_dasharray=dashes)
    return shaft + line([tip - along + across, tip, tip - along - across], "none", 0, fill=colour)


def circle(x: float, y: float, radius: float, fill: str, **attributes: Attribute) -> str:
    return element("circle", "", cx=x, cy=y, r=radius, fill=fill, **attributes)


def rectangle(x: float, y: float, width: float, height: float, fill: str = LEGEND.ground) -> str:
    return element("rect", x=x, y=y, width=width, height=height, fill=fill)
