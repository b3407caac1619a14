"""The forms that a picture takes. Routes import this, and Matplotlib only when they draw."""

from dataclasses import dataclass
from typing import Literal

PictureFormat = Literal["png", "svg"]
ClipFormat = Literal["gif", "webp", "mp4"]
ReportFormat = Literal["html", "pdf"]
MEDIA_TYPES = {
    "png": "image/png",
    "svg": "image/svg+xml",
    "gif": "image/gif",
    "webp": "image/webp",
    "mp4": "video/mp4",
    "html": "text/html",
    "pdf": "application/pdf",
    "sportscode": "application/xml",
    "safetensors": "application/octet-stream",
}
MIN_WIDTH, WIDTH, MAX_WIDTH = 480, 1200, 3600


@dataclass(frozen=True)
class Picture:
    form: PictureFormat = "png"
    width: int = WIDTH  # pixels
