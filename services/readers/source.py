"""What a reader is given."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from models.match import Club, Recording
from models.options import Options
from models.pitch import Pitch
from models.quality import Quality
from models.sports import Sport
from models.types import InputError, Team
from services.settings import Settings

Role = Literal["tracking", "events", "meta"]


@dataclass(frozen=True)
class File:
    role: Role
    name: str  # as the user sent it
    path: Path  # unpacked; the reader may write beside it
    on_read: Callable[[int], None] = lambda size: None  # for progress; raises if cancelled

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.name}: {cause}")


@dataclass(frozen=True)
class Source:
    files: list[File]
    sport: Sport
    options: Options
    limits: Settings
    quality: Quality

    @property
    def pitch(self) -> Pitch:
        return self.options.pitch or self.sport.pitch

    @property
    def clubs(self) -> dict[Team, Club]:
        return {team: Club(name=name) for team, name in self.options.team_names.items()}

    def with_role(self, role: Role) -> list[File]:
        return [file for file in self.files if file.role == role]


@dataclass(frozen=True)
class Provider:
    read: Callable[[Source], Recording]
    files: dict[Role, str]  # what to send in each role, for GET /v1/providers
