"""What one connection asks for beyond the stream's values, computed in its own process."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from typing import Annotated, Any, Literal, cast

import numpy as np
import orjson
from pydantic import Field, ValidationError

from models.domain.match import Player
from models.domain.pitch import GridSize
from models.domain.types import TEAMS, InputError, Label, Schema, Team
from models.forecast.live import Lookback, PlayerTrack
from models.forecast.play import RATE
from models.forecast.settings import Horizon
from models.preparation.causal_state import LiveFrames
from models.space.map_models import ModelName
from models.space.pass_options import pass_options
from models.sports import SPORTS
from services.analyses.forecast import forecasters, forecasts
from services.core.errors import ConflictError, NotFoundError, describe
from services.live.session import with_players
from services.live.streams import StreamSpec
from services.live.updates import Update, message
from services.rendering.map_json import one_map
from services.storage.backend import Backend

REARM = 0.7  # of an alert's level, below which threat must fall before the next alert
QUIET = 5.0  # s after an alert in which the same team gets no other
LONGEST_GAP = 0.5  # s between frames that a forecast can look back across
_EARLY = 1e-6  # s; times are often rounded

PerSecond = Annotated[float, Field(gt=0, le=50)]


class Paced(Schema):
    rate: PerSecond = 1


class MapsWanted(Paced):
    model: ModelName = "ppcf"
    grid: GridSize | None = None


class ForecastWanted(Paced):
    rate: Annotated[float, Field(gt=0, le=RATE)] = 1
    forecaster_id: Label | None = None
    horizon: Horizon | None = None


class Wanted(Schema):
    type: Literal["subscribe"] = "subscribe"
    positions: bool = False
    maps: MapsWanted | None = None
    forecast: ForecastWanted | None = None
    passes: Paced | None = None
    totals: Paced | None = None
    alert: Annotated[float, Field(gt=0, le=1)] | None = None


def _team(index: Any) -> Team:
    return TEAMS[int(index)]


class Subscription:
    def __init__(self, backend: Backend, tenant: str, spec: StreamSpec, text: bytes) -> None:
        """This may read the database, to find the forecaster."""
        try:
            self.wanted = wanted = Wanted.model_validate_json(text)
        except ValidationError as error:
            raise InputError(describe(error)) from error
        self._backend, self._tenant, self._spec = backend, tenant, spec
        self._sport = SPORTS[spec.request.sport].on(spec.pitch)
        self._beats: dict[str, tuple[int, int]] = {}
        self._history: deque[tuple[LiveFrames, int]] = deque()
        self._armed = [True, True]
        self._alerted = [(0, -math.inf)] * 2
        field = "maps"
        try:
            if maps := wanted.maps:
                self._setup = spec.setup(maps.model, backend.settings, maps.grid)
            field = "forecast"
            if own := wanted.forecast:
                sport = spec.request.sport
                self._forecaster = forecasters.choose(
                    backend, tenant, own.forecaster_id, sport, own.horizon, True
                )
        except (InputError, NotFoundError, ConflictError) as error:
            raise InputError(f"{field}: {error}") from error

    def alerts(self, update: Update) -> Iterator[str]:
        """A team gets one alert as its threat rises past the level, and no more while it stays."""
        level, frames = self.wanted.alert, update.frames
        for row, threat in enumerate(update.threat if level else ()):
            if level is None or threat is None or not frames.in_play[row]:
                continue
            team, time = int(frames.possession[row]), float(frames.time[row])
            self._armed[1 - team] = True
            self._armed[team] |= threat < REARM * level
            rested = (frames.period, time - QUIET) >= self._alerted[team]
            if threat >= level and self._armed[team] and rested:
                self._armed[team], self._alerted[team] = False, (frames.period, time)
                moment = {"period": frames.period, "time": time, "team": TEAMS[team]}
                yield message("alert", **moment, threat=threat, level=level)

    def frame(self, update: Update, row: int) -> str:
        if not self.wanted.positions:
            return update.answers[row]
        frames, scenes = update.frames, update.frames.scenes
        columns = (scenes.positions[row], scenes.velocities[row], frames.error[row, :, None])
        numbers = np.concatenate(columns, 1, dtype=np.float64).round(2).tolist()
        people = zip(scenes.player_ids, frames.teams, scenes.keeper[row], numbers, strict=True)
        players = [
            {"id": own, "team": _team(team), "x": x, "y": y, "vx": vx, "vy": vy}
            | {"keeper": bool(keeper), "error": error or None}
            for own, team, keeper, (x, y, vx, vy, error) in people
            if not math.isnan(x)
        ]
        x, y = scenes.ball[row].tolist()
        ball = None if math.isnan(x) else {"x": round(x, 2), "y": round(y, 2)}
        more = orjson.dumps({"ball": ball, "players": players}).decode()
        return f"{update.answers[row][:-1]},{more[1:]}"

    def _due(self, name: str, frames: LiveFrames, row: int) -> bool:
        """Each kind of message comes with the first frame of each beat of the match's clock."""
        if (paced := getattr(self.wanted, name)) is None:
            return False
        beat = frames.period, math.floor((frames.time[row] + _EARLY) * paced.rate)
        due = beat != self._beats.get(name)
        self._beats[name] = beat
        return due

    def extras(self, update: Update, row: int) -> Iterator[Callable[[], str | None]]:
        """Yield the work of each message that is due after this frame."""
        frames = update.frames
        if self.wanted.forecast:
            self._remember(frames, row)
        if frames.playable[row]:
            if self._due("maps", frames, row):
                yield partial(self._map, frames, row)
            if self._due("passes", frames, row):
                yield partial(self._passes, frames, row)
            if frames.in_play[row] and self._due("forecast", frames, row):
                yield partial(self._forecast, frames, row)
        if row == len(frames.time) - 1 and self._due("totals", frames, row):
            moment = {"period": frames.period, "time": frames.time[row]}
            yield lambda: message("totals", **moment, **update.totals.shown())

    def _map(self, frames: LiveFrames, row: int) -> str:
        ids = frames.scenes.player_ids
        maps = with_players(self._setup, ids).compute(frames.scenes[row : row + 1])
        players = [
            Player(id=i, team=_team(team)) for i, team in zip(ids, frames.teams, strict=True)
        ]
        found = one_map(
            self._setup,
            maps,
            players,
            _team(frames.possession[row]),
            period=frames.period,
            time=frames.time[row],
            in_play=bool(frames.in_play[row]),
            simulated=self._spec.request.simulated,
            ball="tracked",
        )
        errors = dict(zip(ids, frames.error[row].tolist(), strict=True))
        for player in (*found.players, *found.defenders):
            player.error = round(errors[player.id], 2) or None
        return message("map", **vars(found))

    def _passes(self, frames: LiveFrames, row: int) -> str:
        scene = frames.scenes[row : row + 1]
        found = pass_options(scene, self._sport, self._spec.params["ppcf"])
        holders = scene.holder[0].nonzero()[0]
        open_to = np.flatnonzero(~np.isnan(found.value[0])) if len(holders) else holders
        options = [
            {"player": scene.player_ids[at]}
            | {name: getattr(found, name)[0, at] for name in ("selection", "completion", "value")}
            | {"x": found.target[0, at, 0], "y": found.target[0, at, 1]}
            | {"offside": found.offside[0, at]}
            for at in sorted(open_to, key=lambda at: (found.offside[0, at], -found.value[0, at]))
        ]
        holder = scene.player_ids[holders[0]] if len(holders) else None
        moment = {"period": frames.period, "time": frames.time[row]}
        return message(
            "passes", **moment, holder=holder, threat=found.threat_now[0], options=options
        )

    def _remember(self, frames: LiveFrames, row: int) -> None:
        """Keep the unbroken frames with a ball that the forecaster looks back over."""
        history, now = self._history, frames.time[row]
        if np.isnan(frames.scenes.ball[row, 0]):
            return
        if history:
            last, at = history[-1]
            if last.period != frames.period or not 0 < now - last.time[at] <= LONGEST_GAP:
                history.clear()
        history.append((frames, row))
        while now - history[0][0].time[history[0][1]] > self._forecaster.horizon / RATE + 1:
            history.popleft()

    def _forecast(self, frames: LiveFrames, row: int) -> str | None:
        times = np.array([own.time[at] for own, at in self._history])
        if times[-1] - times[0] < self._forecaster.horizon / RATE:
            return None
        # A window has evenly spaced frames, so one that is missing is stood in for by the last.
        rate = float(np.clip(1 / np.median(np.diff(times)), 1, 120))
        even = times[-1] - np.arange(int((times[-1] - times[0]) * rate + _EARLY), -1, -1) / rate
        chosen = [self._history[at] for at in times.searchsorted(even + 0.5 / rate) - 1]
        ids = frames.scenes.player_ids
        column = {own: at for at, own in enumerate(ids)}
        tracks = np.full((len(ids), len(chosen), 2), np.nan, np.float32)
        for step, (own, at) in enumerate(chosen):
            known = [(c, column[p]) for c, p in enumerate(own.scenes.player_ids) if p in column]
            tracks[[new for _, new in known], step] = own.scenes.positions[
                at, [c for c, _ in known]
            ]
        players = [
            PlayerTrack(
                id=own,
                team=_team(team),
                positions=[None if math.isnan(x) else (x, y) for x, y in track.tolist()],
            )
            for own, team, track in zip(ids, frames.teams, tracks, strict=True)
        ]
        window = Lookback(
            attacking_team=_team(frames.possession[row]),
            direction="+x" if frames.scenes.direction[row] > 0 else "-x",
            rate=rate,
            ball=cast(Any, [own.scenes.ball[at].tolist() for own, at in chosen]),
            players=players,
        )
        request = forecasts.LiveRequest(
            window=window, forecaster_id=self._forecaster.forecaster_id, pitch=self._spec.pitch
        )
        found = forecasts.live(self._backend, self._tenant, request)
        return message("forecast", **vars(found) | {"period": frames.period, "time": times[-1]})
