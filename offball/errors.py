"""What the client raises. A service that cannot be reached raises httpx's own errors."""


class OffballError(Exception):
    """The service refused a request. `detail` names what is at fault."""

    def __init__(self, detail: str, status: int | None = None) -> None:
        super().__init__(f"{status}: {detail}" if status else detail)
        self.detail, self.status = detail, status


class JobError(OffballError):
    """A job failed or was cancelled."""
