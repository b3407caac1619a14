"""Pictures of a map and of a ball sequence."""

import math

import numpy as np
import polars as pl

from models.domain.match import Frames, MatchInfo, Player, nearest
from models.domain.pitch import Pitch
from models.domain.scene import Scene
from models.domain.types import NOBODY, TEAMS, Floats
from models.sports import SportName
from services.rendering.drawn_forecast import DrawnForecast
from services.rendering.formats import Picture
from services.rendering.legend import LEGEND, Roster, Scale, printable
from services.rendering.map_figure import (
    ESTIMATED_KEY,
    FOOT,
    HEAD,
    WIDE,
    FigureLayout,
    foot_of,
    picture_of,
    team_keys,
)
from services.rendering.map_json import Map
from services.rendering.markings import markings
from services.rendering.page import EDGE, PAGE, Canvas, page
from services.rendering.pitch_axes import DrawnFrame, PitchAxes

EVENT_COLUMN, EVENT_LINE = 2.3, 0.2
_DOT = "  ·  "


def clock(seconds: float) -> str:
    minutes, tenths = divmod(round(abs(seconds) * 10), 600)
    return f"{'−' if seconds < 0 else ''}{minutes}:{tenths / 10:04.1f}"


def title(match: MatchInfo, name: str | None) -> str:
    clubs = filter(None, Roster.of(match).clubs)
    return name or " v ".join(clubs) or f"{match.sport.title()} match"


def caption(match: MatchInfo, *parts: str) -> str:
    return _DOT.join([*parts, *["Simulated"] * match.simulated])


def model_name(model: str, component: str | None) -> str:
    return f"{LEGEND.models[model].title} ({model}{f', {component} part' if component else ''})"


def moment_at(frames: Frames, row: int, values: Floats | None = None) -> DrawnFrame:
    side = int(frames.possession[row])
    return DrawnFrame(
        frames.positions[row],
        frames.velocities[row].astype(np.float32),
        frames.ball[row],
        None if side == NOBODY else TEAMS[side],
        int(frames.home_direction[row]) * (1 - 2 * side),
        values,
        bool(frames.ball_reconstructed[row]),
        float(frames.ball_uncertainty[row]),
        frames.position_error[row].astype(np.float32),
        frames.visible_area[row],
    )


def state_of_play(frames: Frames, row: int) -> str:
    """Give what follows a frame's time in a caption."""
    return "" if frames.in_play[row] else "  ·  BALL NOT IN PLAY"


def ceiling(scale: Scale, values: Floats) -> float:
    """Give the scale's own top, or the largest value rounded up to one digit."""
    if scale.top or (peak := float(values.max(initial=0))) < 1e-20:
        return scale.top or 1
    unit = 10.0 ** math.floor(math.log10(peak))
    return math.ceil(peak / unit) * unit


def _summary(surface: Map, roster: Roster) -> str:
    name = model_name(surface.model, surface.component)
    team = roster.name(surface.attacking_team)
    return f"{name}: {team} {100 * surface.team_value:.3g}%"


def _coverage(surface: Map) -> list[str]:
    coverage = surface.coverage
    if not coverage or not (coverage.estimated or coverage.absent):
        return []
    return [
        f"{coverage.seen} seen" + f", {coverage.estimated} estimated" * bool(coverage.estimated)
    ]


def _set_apart(surface: Map) -> list[str]:
    """Say what a reader of the picture would otherwise take for granted."""
    choices = surface.choices or {}
    parts = [surface.note] if surface.note else []
    if choices.get("parameter_set"):
        parts.append(f"Parameters: {choices['parameter_set'][:24]}")
    return [*parts, "Changed parameters"] if choices.get("params") else parts


def map_drawing(
    match: MatchInfo, name: str | None, surface: Map, frames: Frames, picture: Picture, *notes: str
) -> tuple[FigureLayout, DrawnFrame, float, str]:
    """Give the arguments of `picture_of` and `figure_of`. `frames` has the map's one frame."""
    roster = Roster.of(match)
    estimates = bool(surface.coverage and surface.coverage.estimated)
    # A map from version 0.1.0 knows nothing of the players who have since been estimated.
    moment = moment_at(frames if estimates else frames.seen_only(), 0, surface.values)
    when = f"Period {surface.period}, {clock(surface.time or 0)}"
    when += state_of_play(frames, 0)
    layout = FigureLayout(
        match.sport,
        match.pitch,
        roster,
        title(match, name),
        surface.model,
        moment.reconstructed,
        picture,
        estimates,
    )
    top = ceiling(LEGEND.models[surface.model], surface.values)
    subtitle = caption(match, _summary(surface, roster), when, *_coverage(surface), *notes)
    # These come last, as a long subtitle is cut short.
    return layout, moment, top, _DOT.join([subtitle, *_set_apart(surface)])


def stored_map(
    match: MatchInfo, name: str | None, surface: Map, frames: Frames, picture: Picture, *notes: str
) -> bytes:
    return picture_of(*map_drawing(match, name, surface, frames, picture, *notes))


def posted_frame(scene: Scene, values: Floats | None = None) -> tuple[Roster, DrawnFrame]:
    one = scene.batch()
    moment = DrawnFrame(
        one.positions[0],
        one.velocities[0],
        one.ball[0],
        scene.attacking_team,
        int(one.direction[0]),
        values,
    )
    return Roster(tuple(Player(id=each.id, team=each.team) for each in scene.players)), moment


def scene_map(
    sport: SportName, pitch: Pitch, scene: Scene, surface: Map, picture: Picture
) -> bytes:
    roster, moment = posted_frame(scene, surface.values)
    layout = FigureLayout(
        sport, pitch, roster, f"{sport.title()} scene", surface.model, False, picture
    )
    top = ceiling(LEGEND.models[surface.model], surface.values)
    return picture_of(layout, moment, top, _summary(surface, roster))


def _only(points: Floats, keep: np.ndarray) -> Floats:
    """The points are transposed for `plot`, which leaves a gap at NaN."""
    return np.where(keep[:, None], points, np.nan).T


def _free_spot(at: complex, taken: list[complex], apart: float) -> complex:
    """Find the nearest place for a label that hides neither its point nor another label."""
    spots = [at + ring * apart * 1j ** (1 + turn / 2) for ring in range(1, 5) for turn in range(8)]
    return next((s for s in spots if all(abs(s - t) >= 0.99 * apart for t in taken)), spots[-1])


def _list_events(
    canvas: Canvas,
    pitch_axes: PitchAxes,
    roster: Roster,
    frames: Frames,
    events: pl.DataFrame,
    room: float,
) -> None:
    """Number the events on the path, and name them in a column beside the pitch."""
    shown = events.head(max(1, int(room / EVENT_LINE)))
    balls = frames.ball[nearest(frames.time, shown["start_time"].to_numpy())]
    points = (balls[:, 0] + 1j * balls[:, 1]).tolist()
    taken = [at for at in points if not np.isnan(at)]
    left = PAGE - EDGE - EVENT_COLUMN + 0.2
    for number, (at, event) in enumerate(zip(points, shown.iter_rows(named=True), strict=True), 1):
        colour = LEGEND.teams.get(event["team"], LEGEND.ink)
        top = HEAD + (number - 0.5) * EVENT_LINE
        what = printable((event["type"] or "event").replace("_", " "), 14)
        who = f" #{printable(shirt, 2)}" if (shirt := roster.shirts.get(event["from"])) else ""
        canvas.text(left + 0.2, top, str(number), 9, color=colour, weight="bold", ha="right")
        canvas.text(left + 0.3, top, f"{clock(event['start_time'])}  {what}{who}", 9)
        if np.isnan(at):
            continue
        taken.append(spot := _free_spot(at, taken, 15 / pitch_axes.points))
        ends = [at.real, spot.real], [at.imag, spot.imag]
        pitch_axes.axes.plot(
            *ends, "-o", markevery=[0], color=colour, markersize=4, linewidth=0.7, zorder=8
        )
        box = {
            "boxstyle": "round,pad=0.2",
            "facecolor": "white",
            "edgecolor": colour,
            "linewidth": 0.8,
        }
        style = {"ha": "center", "va": "center", "weight": "bold", "size": 7.5, "clip_on": True}
        pitch_axes.axes.text(
            spot.real, spot.imag, str(number), color=colour, bbox=box, zorder=9, **style
        )
    if more := len(events) - len(shown):
        canvas.text(left + 0.3, HEAD + (len(shown) + 0.5) * EVENT_LINE, f"and {more:,} more", 9)


def sequence(
    match: MatchInfo,
    name: str | None,
    frames: Frames,
    rebuilt: Frames,
    events: pl.DataFrame,
    forecast: DrawnForecast | None,
    picture: Picture,
) -> bytes:
    """Draw the ball's path and the events on it, with the players where the window ends."""
    marks = markings(match.sport, match.pitch)
    roster = Roster.of(match)
    width = WIDE - EVENT_COLUMN * bool(len(events))
    foot = foot_of(marks, width)
    when = f"{clock(frames.time[0])} to {clock(frames.time[-1])}"
    # Each stretch takes in a frame at each end, so that the two kinds of line meet.
    guessed = np.convolve(rebuilt.ball_reconstructed, [True] * 3)[1:-1]
    tracked = ~frames.ball_reconstructed & ~np.isnan(frames.ball[:, 0])
    with page(foot + FOOT, picture) as canvas:
        canvas.heading(
            title(match, name),
            caption(
                match, "Ball sequence", f"Period {frames.period[0]}, {when}", "Players at the end"
            ),
        )
        pitch_axes = PitchAxes(canvas, marks, roster, (EDGE, HEAD, width))
        pitch_axes.show(moment_at(rebuilt, -1))
        pitch_axes.fade_players()
        pitch_axes.axes.plot(
            *_only(frames.ball, tracked), color=LEGEND.ink, linewidth=1.6, zorder=6.5
        )
        dashes = {"color": LEGEND.accent, "linewidth": 2, "dashes": (2.5, 1.2), "zorder": 6.6}
        pitch_axes.axes.plot(*_only(rebuilt.ball, guessed), **dashes, alpha=0.25)
        pitch_axes.axes.plot(*_only(rebuilt.ball, guessed & rebuilt.in_play), **dashes)
        start = rebuilt.ball[~np.isnan(rebuilt.ball[:, 0])][:1]
        pitch_axes.axes.plot(*start.T, "*", color=LEGEND.ink, markersize=13, zorder=7)
        _list_events(canvas, pitch_axes, roster, rebuilt, events, foot - HEAD)
        entries = team_keys(roster)
        if rebuilt[-1:].estimated.any():
            canvas.key(foot + 0.68, [ESTIMATED_KEY])
        entries += [("━", LEGEND.ink, "Tracked ball")] * bool(tracked.any())
        entries += [("╍╍", LEGEND.accent, "Reconstructed ball")] * bool(guessed.any())
        entries += forecast.draw(pitch_axes.axes, marks.player_radius) if forecast else []
        canvas.key(foot + 0.42, [*entries, ("★", LEGEND.ink, "Start")])
        return canvas.encode()
