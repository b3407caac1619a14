"""A window of play as an animated picture or a video."""

import io
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from matplotlib.colors import to_rgb
from PIL import Image

from models.domain.match import Frames, MatchInfo, nearest
from models.domain.types import Floats, Times
from services.rendering import pictures
from services.rendering.drawn_forecast import DrawnForecast
from services.rendering.formats import ClipFormat, Picture
from services.rendering.heat import colours
from services.rendering.legend import LEGEND, Roster, Scale
from services.rendering.map_figure import FigureLayout, MapFigure
from services.rendering.map_window import MapWindow
from services.rendering.page import MUTED, drawing
from services.rendering.pitch_axes import DrawnFrame

# The viewer has the same two limits, so that a clip shows what its screen does.
LASTS = 1.0  # A frame or a map stands for moments up to so many seconds away.
FORECAST_LASTS = 0.25
_BT_601 = 6  # FFmpeg converts colours by this matrix, and players would guess another.


def _palette(scale: Scale | None) -> Image.Image:
    """The ramp and each ink's soft edges make one palette, so that a GIF does not flicker."""
    ramp = colours(scale)[::2, :3] if scale else np.zeros((0, 3))
    inks = [*LEGEND.teams.values(), LEGEND.ink, LEGEND.lines, LEGEND.accent, MUTED]
    grounds = ["white", *(scale.ramp[:: len(scale.ramp) - 1] if scale else []), LEGEND.ground]
    blends = [
        np.linspace(to_rgb(ink), to_rgb(ground), 6)[:5] * 255 for ink in inks for ground in grounds
    ]
    plain = np.array([to_rgb("white"), to_rgb(LEGEND.ground)]) * 255
    palette = Image.new("P", (1, 1))
    palette.putpalette(np.vstack([plain, ramp, *blends]).round().astype(np.uint8).tobytes())
    return palette


def _mp4(images: Iterator[Image.Image], frame_ms: int) -> bytes:
    """Browsers play H.264 in 4:2:0, which needs even sides. Its index goes first, to stream."""
    import av

    with TemporaryDirectory(prefix="offball-") as folder:
        file = Path(folder, "clip.mp4")  # Moving the index needs a real file.
        with av.open(str(file), "w", options={"movflags": "faststart"}) as video:
            quality = {"crf": "20", "preset": "veryfast"}
            stream = video.add_stream("h264", Fraction(1000, frame_ms), quality)
            stream.pix_fmt = "yuv420p"
            stream.codec_context.colorspace = _BT_601
            for number, image in enumerate(images):
                even = image.crop((0, 0, image.width // 2 * 2, image.height // 2 * 2))
                if not number:
                    stream.width, stream.height = even.size
                video.mux(stream.encode(av.VideoFrame.from_ndarray(np.asarray(even), "rgb24")))
            video.mux(stream.encode(None))
        return file.read_bytes()


def _animation(
    images: Iterator[Image.Image], form: ClipFormat, frame_ms: int, scale: Scale | None
) -> bytes:
    if form == "gif":
        palette = _palette(scale)
        images = (image.quantize(palette=palette, dither=Image.Dither.NONE) for image in images)
    first, *rest = images
    out = io.BytesIO()
    options = {"optimize": False} if form == "gif" else {"quality": 85, "method": 0}
    first.save(out, form, save_all=True, append_images=rest, duration=frame_ms, loop=0, **options)
    return out.getvalue()


def _map_at(maps: MapWindow | None, frames: Frames, row: int) -> Floats | None:
    if not maps or not len(maps.values):
        return None
    alike = maps.series["possession"] == frames.possession[row]
    gaps = np.where(alike, np.abs(maps.series["time"] - frames.time[row]), np.inf)
    return maps.values[gaps.argmin()] if gaps.min() <= LASTS else None


def _forecast_at(forecasts: Mapping[float, DrawnForecast], now: float) -> DrawnForecast | None:
    recent = [time for time in forecasts if -0.01 <= now - time <= FORECAST_LASTS]
    return forecasts[max(recent)] if recent else None


def _emptied(moment: DrawnFrame) -> DrawnFrame:
    nowhere = np.float32(np.nan)
    return replace(
        moment,
        positions=moment.positions * nowhere,
        ball=moment.ball * nowhere,
        attacking_team=None,
        values=None,
    )


def clip(
    match: MatchInfo,
    name: str | None,
    frames: Frames,
    maps: MapWindow | None,
    model: str | None,
    times: Times,
    form: ClipFormat,
    width: int,
    frame_ms: int,
    report: Callable[[float], None],
    forecasts: Mapping[float, DrawnForecast],
) -> bytes:
    """`forecasts` has each forecast by the time at which it was made."""
    scale = LEGEND.models[model] if model else None
    shown = pictures.model_name(model, maps.component) if model and maps else "Tracking"
    subtitle = f"{pictures.caption(match, shown)}  ·  Period {frames.period[0]},"
    about = (
        Roster.of(match),
        pictures.title(match, name),
        model,
        bool(frames.ball_reconstructed.any()),
    )
    if maps and len(maps.values):
        # Maps from version 0.1.0 know nothing of the players who have since been estimated.
        mapped = frames[nearest(frames.time, maps.series["time"])]
        if mapped.estimated.any() and np.isnan(maps.series["share"][mapped.estimated]).all():
            frames = frames.seen_only()
    estimates = bool(frames.estimated.any())
    ahead = next((forecast.meaning for forecast in forecasts.values()), None)
    layout = FigureLayout(match.sport, match.pitch, *about, Picture(width=width), estimates, ahead)
    tracked = np.asarray(frames.seen.any(1) | (not match.players))
    shown_rows = np.flatnonzero(tracked) if tracked.any() else np.arange(len(frames))
    rows = shown_rows[nearest(frames.time[shown_rows], times)]

    def images(figure: MapFigure) -> Iterator[Image.Image]:
        top = 1.0
        for done, row in enumerate(rows.tolist()):
            now = frames.time[row]
            moment = pictures.moment_at(frames, row, _map_at(maps, frames, row))
            when = pictures.clock(now) + pictures.state_of_play(frames, row)
            if not tracked[row] or (abs(now - times[done]) > LASTS and not match.snapshots):
                now = times[done]
                moment = _emptied(moment)
                when = f"{pictures.clock(now)}  ·  NO TRACKING"
            if scale and moment.values is not None:
                # One scale for a whole clip would leave all but its greatest chance blank.
                top = scale.top or float(moment.values.max()) or 1
            figure.show(moment, top, subtitle, when)
            yield figure.pixels(_forecast_at(forecasts, now))
            report(0.8 * done / len(times))

    with drawing():
        drawn = images(MapFigure(layout))
        return _mp4(drawn, frame_ms) if form == "mp4" else _animation(drawn, form, frame_ms, scale)
