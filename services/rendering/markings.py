"""A sport's lines on a whole pitch of a given size, which pictures and the viewer both draw."""

from pydantic import BaseModel, Field

from models.domain.lines import XY, Line, box
from models.domain.pitch import Pitch
from models.sports import SPORTS, SportName


class Markings(BaseModel):
    pitch: Pitch
    margin: XY = Field(description="the room to leave beyond the ends and the sides")
    player_radius: float = Field(description="of a marker that suits the pitch's size")
    reach: float = Field(description="metres within which a player can have the ball")
    lines: list[Line]
    spots: list[XY]


# Below this share of the sport's own pitch, lines of full size would cross each other.
_SMALLEST = 0.7


def markings(sport: SportName, pitch: Pitch) -> Markings:
    facts = SPORTS[sport]
    end, side = pitch.length / 2, pitch.width / 2
    scale = min(pitch.length / facts.pitch.length, pitch.width / facts.pitch.width)
    scale = 1 if scale >= _SMALLEST else scale
    lines, spots = facts.markings(end / scale, side / scale)
    lines.append(box(0, end / scale, side / scale))

    def placed(points: list[XY], sign: int) -> list[XY]:
        return [(round(sign * x * scale, 3), round(y * scale, 3)) for x, y in points]

    # Lines that lie on the halfway line are their own mirror image.
    both = [(line, sign) for line in lines for sign in (1, -1) if sign > 0 or _leaves_half(line)]
    size = max(pitch.length, 1.5 * pitch.width)
    return Markings(
        pitch=pitch,
        margin=(facts.run_off * scale + 0.02 * size, 0.02 * size),
        player_radius=0.0115 * size + 0.08,
        reach=facts.reach,
        lines=[line.model_copy(update={"points": placed(line.points, s)}) for line, s in both],
        spots=sorted({*placed(spots, 1), *placed(spots, -1)}),
    )


def _leaves_half(line: Line) -> bool:
    return any(x for x, _ in line.points)
