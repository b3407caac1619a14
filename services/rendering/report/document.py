"""What a report holds, apart from its format. Every string is plain text, except an `svg`."""

from dataclasses import dataclass, field
from typing import Literal

from services.rendering.legend import LEGEND


@dataclass(frozen=True)
class Paragraph:
    text: str
    small: bool = False
    kind: Literal["paragraph"] = "paragraph"


@dataclass(frozen=True)
class Bullets:
    lines: list[str]
    kind: Literal["bullets"] = "bullets"


@dataclass(frozen=True)
class TableCell:
    text: str
    below: str = ""  # This is set in small print under the text.
    strong: bool = False


@dataclass(frozen=True)
class ReportTable:
    """The first column is text, and the others are figures."""

    header: list[str]
    rows: list[list[TableCell]]
    title: str = ""
    colour: str = LEGEND.ink
    kind: Literal["table"] = "table"


@dataclass(frozen=True)
class Card:
    svg: str
    title: str = ""
    when: str = ""
    text: str = ""
    colour: str = LEGEND.ink


@dataclass(frozen=True)
class Cards:
    cards: list[Card]
    columns: int
    title: str = ""
    colour: str = LEGEND.ink
    kind: Literal["cards"] = "cards"


Block = Paragraph | Bullets | ReportTable | Cards


@dataclass(frozen=True)
class Section:
    title: str
    lead: str = ""
    blocks: list[Block] = field(default_factory=list)


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    sections: list[Section]
