"""What a reader is given."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from models.domain.match import Club, Recording
from models.domain.options import Options
from models.domain.pitch import Pitch
from models.domain.quality import Quality
from models.domain.sport import Sport
from models.domain.types import InputError, Team
from services.core.settings import Settings

FileRole = Literal["tracking", "events", "meta"]


@dataclass(frozen=True)
class File:
    role: FileRole
    name: str  # The name is as the user sent it.
    path: Path  # The file is unpacked, and the reader may write beside it.
    # This reports progress, and raises if the job is cancelled.
    on_read: Callable[[int], None] = lambda size: None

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

    def with_role(self, role: FileRole) -> list[File]:
        return [file for file in self.files if file.role == role]


@dataclass(frozen=True)
class Provider:
    read: Callable[[Source], Recording]
    files: dict[FileRole, str]  # GET /v1/providers shows this as what to send in each role.
