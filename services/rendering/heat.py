"""A map's values as a smooth image."""

from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.image import AxesImage
from matplotlib.transforms import Bbox, IdentityTransform
from PIL import Image

from models.domain.pitch import Pitch
from models.domain.types import Floats, Team
from services.rendering.legend import Scale


def colours(scale: Scale) -> np.ndarray:
    """Give the scale's 256 colours as RGBA bytes."""
    ramp = LinearSegmentedColormap.from_list("", scale.ramp, 256)
    return np.asarray(ramp(np.arange(256), bytes=True))


class Heat(AxesImage):
    """Pillow resamples several times as fast as Matplotlib, which counts in a clip."""

    def __init__(self, axes: Any, pitch: Pitch, scale: Scale) -> None:
        x, y = pitch.length / 2, pitch.width / 2
        super().__init__(axes, interpolation="bicubic", extent=(-x, x, -y, y), zorder=1)
        self._pitch = Bbox.from_extents(-x, -y, x, y)
        self._two_sided = scale.two_sided
        self._colours = colours(scale).view(np.uint32)
        self.set_data(np.zeros((1, 1)))
        axes.add_image(self)

    def show(self, values: Floats | None, attacking_team: Team | None, ceiling: float) -> None:
        self.set_visible(values is not None)
        if values is not None:
            level = (values * (255 / ceiling)).astype(np.float32)
            flipped = self._two_sided and attacking_team == "away"
            self._levels = Image.fromarray(255 - level if flipped else level)

    def make_image(self, renderer: Any, magnification: float = 1, unsampled: bool = False) -> Any:
        whole = self._pitch.transformed(self.axes.transData)
        if (seen := Bbox.intersection(whole, self.axes.bbox)) is None:
            return None, 0, 0, None
        corners = (seen.get_points() * magnification).round()
        width, height = np.maximum(corners[1] - corners[0], 1).astype(int).tolist()
        part = np.clip((seen.get_points() - whole.p0) / whole.size, 0, 1) * self._levels.size
        smooth = self._levels.resize((width, height), Image.Resampling.BICUBIC, tuple(part.ravel()))
        pixels = self._colours.take(np.asarray(smooth.convert("L")), 0).view(np.uint8)
        return pixels, *corners[0] / magnification, IdentityTransform()
