"""The record of all that was inferred, repaired or dropped on the way in."""

from typing import Literal

from pydantic import BaseModel, RootModel

FindingAction = Literal["inferred", "repaired", "dropped", "missing"]


class Finding(BaseModel):
    action: FindingAction
    count: int
    detail: str


class Quality(RootModel[dict[str, Finding]]):
    """This holds the findings by subject."""

    root: dict[str, Finding] = {}

    def note(self, subject: str, action: FindingAction, count: int, detail: str) -> None:
        """Add `count` cases of `subject`. No cases leave no finding."""
        if count:
            before = self.root[subject].count if subject in self.root else 0
            self.root[subject] = Finding(action=action, count=before + int(count), detail=detail)


def quoted_list(names: list[str], most: int = 8) -> str:
    """Quotes the first few of a user's own words, for a message."""
    shown = ", ".join(repr(name[:60]) for name in names[:most])
    return shown + (f" and {len(names) - most} more" if len(names) > most else "")
