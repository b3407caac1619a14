"""A seeded toy match in any sport, for demos, tests and benchmarks. It is no model of real play."""

from typing import Any

import numpy as np
import polars as pl

from models.domain.match import EVENT_SCHEMA, Player, Recording
from models.domain.types import NOBODY, TEAMS, Times
from models.sports import SPORTS, SportName

TURNOVER_CHANCE = 0.15
RUN_EVERY = 12.0  # s, for each attacker


class _Period:
    """The players steer towards targets; the ball is held or flies at its receiver."""

    def __init__(self, name: SportName, period: int, rng: np.random.Generator) -> None:
        self.sport = SPORTS[name]
        self.style = self.sport.simulation
        self.period = period
        self.rng = rng
        size, pitch = self.sport.team_size, self.sport.pitch
        self.half = np.array([pitch.length, pitch.width]) / 2
        self.teams = np.repeat([0, 1], size)
        self.forward = np.where(self.teams == (period + 1) % 2, 1.0, -1.0)
        self.keepers = (np.arange(2 * size) % size == 0) & self.sport.has_keeper
        line = np.arange(size) % 3 / 2 - 0.5
        across = np.linspace(-0.75, 0.75, size) * self.half[1]
        self.shape = np.tile(np.stack([line * self.style.depth * pitch.length, across], 1), (2, 1))
        self.shape[:, 0] *= self.forward
        self.runs = np.zeros((2 * size, 2))
        self.runs_end = np.zeros(2 * size)
        self.holder = self.receiver = size // 2 + size * ((period + 1) % 2)
        self.team = int(self.teams[self.holder])
        self.next_action = 1.0
        self.ball = np.zeros(2)
        self.shot_at: Times | None = None
        self.positions = self._targets()
        self.velocities = np.zeros((2 * size, 2))
        self.positions[self.holder] = self.ball
        self.events: list[dict[str, Any]] = []

    def _targets(self) -> Times:
        attacking = self.teams == self.team
        length = 2 * self.half[0]
        if self.style.passes_back:
            offset = -0.6 * self.style.depth * length
        else:
            offset = np.where(attacking, 0.05, -0.1) * length
        targets = self.shape + self.runs * attacking[:, None] + self.ball * (0.8, 0.25)
        targets[:, 0] += offset * self.forward
        if self.style.marks:
            targets[~attacking] = targets[attacking]
            targets[~attacking, 0] -= 1.5 * self.forward[~attacking]
        targets = np.clip(targets, -0.88 * self.half, 0.88 * self.half)
        targets[self.keepers] = self.ball * 0.1
        targets[self.keepers, 0] -= 0.88 * self.half[0] * self.forward[self.keepers]
        return np.asarray(targets)

    def step(self, time: float, dt: float) -> None:
        self._start_runs(time, dt)
        targets = self._targets()
        if self.holder != NOBODY and not self.keepers[self.holder]:
            ahead = self.style.carry * self.forward[self.holder]
            targets[self.holder] = np.clip(self.ball + np.array([ahead, 0]), -self.half, self.half)
        wanted = _limited((targets - self.positions) * 0.8, self.sport.params.max_speed)
        self.velocities += _limited((wanted - self.velocities) / 0.4, 6.0) * dt
        self.positions += self.velocities * dt
        if self.holder == NOBODY:
            self._fly(time, dt)
        else:
            self.ball = self.positions[self.holder].copy()
            if time >= self.next_action:
                self._act(time)

    def _start_runs(self, time: float, dt: float) -> None:
        self.runs[self.runs_end <= time] = 0
        if self.rng.random() < dt * len(self.teams) / RUN_EVERY:
            runner = self.rng.integers(len(self.teams))
            way = self.rng.uniform(0.3, 1) * self.forward[runner], self.rng.uniform(-0.7, 0.7)
            self.runs[runner] = np.array(way) * 0.3 * self.half[0]
            self.runs_end[runner] = time + self.rng.uniform(2, 4)

    def _fly(self, time: float, dt: float) -> None:
        target = self.positions[self.receiver] if self.shot_at is None else self.shot_at
        stride = self.sport.params.ball_speed * dt
        arrives = np.hypot(*(target - self.ball)) <= stride
        self.ball = self.ball + _limited((target - self.ball)[None], stride)[0]
        if arrives and self.shot_at is not None:
            self.shot_at = None  # The other team fetches the ball.
        elif arrives:
            self.events[-1] |= {"end_time": time, "end_x": self.ball[0], "end_y": self.ball[1]}
            self.holder = self.receiver
            self.next_action = time + self.rng.uniform(1, 3)
            if self.teams[self.holder] != self.team:
                self.team = int(self.teams[self.holder])
                self._log(time, "recovery", "success")

    def _act(self, time: float) -> None:
        forward = self.forward[self.holder]
        mates = self.teams == self.team
        goal = np.array([forward * self.half[0], self.ball[1] * self.style.passes_back])
        if abs(goal[0] - self.ball[0]) < self.style.shooting_range * 2 * self.half[0]:
            scores = self.style.score != "shot" or self.rng.random() < 0.3
            self._log(time, self.style.score, "success" if scores else "fail")
            self.shot_at, self.receiver = goal, self._nearest(goal, ~mates)
        else:
            offsets = self.positions - self.ball
            gain = offsets[:, 0] * forward
            appeal = (gain - 0.6 * np.hypot(*offsets.T)) / self.half[0] * 8
            appeal += self.rng.gumbel(size=len(gain)) - 100 * (self.style.passes_back & (gain > 0))
            mates[self.holder] = False
            self.receiver = int(np.where(mates, appeal, -np.inf).argmax())
            if self.rng.random() < TURNOVER_CHANCE:
                self._log(time, "pass", "fail")
                opponents = self.teams != self.team
                self.receiver = self._nearest(self.positions[self.receiver], opponents)
            else:
                self._log(time, "pass", "success")
                self.events[-1]["to"] = _player(self.receiver, self.sport.team_size).id
        self.holder = NOBODY

    def _nearest(self, point: Times, among: np.ndarray) -> int:
        return int(np.where(among, np.hypot(*(self.positions - point).T), np.inf).argmin())

    def _log(self, time: float, kind: str, outcome: str) -> None:
        actor = _player(self.holder, self.sport.team_size)
        self.events.append(
            {"team": actor.team, "type": kind, "subtype": outcome, "from": actor.id}
            | {"period": self.period, "start_time": time}
            | {"start_x": self.ball[0], "start_y": self.ball[1]}
        )


def _limited(vectors: Times, length: float) -> Times:
    return np.asarray(vectors * (length / np.maximum(np.hypot(*vectors.T), length))[:, None])


def _player(index: int, team_size: int) -> Player:
    team = TEAMS[index // team_size]
    return Player(id=f"{team.title()}_{index % team_size + 1}", team=team)


def simulate(
    name: SportName, seconds: float, *, seed: int = 0, rate: float = 10, periods: int = 1
) -> Recording:
    """Simulates `seconds` of play in each period. The home team attacks +x in odd periods."""
    rng = np.random.default_rng(seed)
    size = SPORTS[name].team_size
    times = np.round(np.arange(round(seconds * rate)) / rate, 6)
    frames = len(times) * periods
    positions, ball = np.empty((frames, 2 * size, 2), np.float32), np.empty((frames, 2), np.float32)
    possession, holder = np.empty(frames, np.int8), np.empty(frames, np.int16)
    events = []
    for period in range(periods):
        play = _Period(name, period + 1, rng)
        for frame, time in enumerate(times.tolist(), period * len(times)):
            play.step(time, 1 / rate)
            positions[frame], ball[frame] = play.positions.round(2), play.ball.round(2)
            possession[frame], holder[frame] = play.team, play.holder
        events += play.events
    return Recording(
        players=[_player(index, size) for index in range(2 * size)],
        period=np.repeat(np.arange(1, periods + 1, dtype=np.int16), len(times)),
        time=np.tile(times, periods),
        positions=positions,
        ball=ball,
        events=pl.DataFrame(events, schema=EVENT_SCHEMA),
        possession=possession,
        holder=holder,
        simulated=True,
    )
