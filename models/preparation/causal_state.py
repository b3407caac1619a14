"""Prepares frames as they arrive, so that no frame's state depends on a later one."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from models.ball.in_play import HISTORY, EventClasses, period_in_play
from models.domain.actions import action_is, is_on_ball, lifts_offside
from models.domain.match import EVENT_SCHEMA, Player, Recording, team_indices
from models.domain.options import Options
from models.domain.quality import Quality
from models.domain.scenes import Scenes
from models.domain.sport import Sport
from models.domain.types import NOBODY, TEAMS, Direction, Flags, Floats, Ints, Times
from models.kernels.jit import kernel
from models.motion.causal_camera import CausalEstimator
from models.motion.off_camera import logged_changes
from models.preparation import causal_possession as possession
from models.preparation.direction import CLEAR_SIDES
from models.preparation.keepers import find_keepers, keeper_names
from models.preparation.points import ends_from_play
from models.preparation.possession import ball_distances
from models.preparation.velocities import LONGEST_STEP, trailing_velocities

SAMPLE_RATE = 5  # frames a second that are kept, from which the state of play is judged
REVIEW = 2.0  # s between judgements of the keepers, and of the ends where they change
MOST_HELD = 20_000  # samples of a held ball from which the ends are judged
_EARLY = 1e-6  # s; times are often rounded
_SIGNS = {"+x": 1, "-x": -1, None: 0}
_NO_EVENTS = pl.DataFrame(schema=EVENT_SCHEMA)


@dataclass(frozen=True)
class SentFrames:
    """These frames are of one period, in metres from the centre. The marks may be NOBODY."""

    period: int
    time: Times
    positions: Floats  # frames × players × 2, NaN where unseen
    ball: Floats
    possession: Ints
    holder: Ints
    in_play: Ints

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: slice | Ints | Flags) -> "SentFrames":
        arrays = {name: array[rows] for name, array in vars(self).items() if name != "period"}
        return SentFrames(self.period, **arrays)


@dataclass(frozen=True)
class LiveFrames:
    """These are frames of one period, as they were known at the time."""

    period: int
    time: Times
    scenes: Scenes
    teams: Ints  # each player's
    possession: Ints
    playable: Flags  # A frame has a map if it has a ball, a possession and both teams.
    in_play: Flags
    error: Floats  # frames × players: m to expect of an estimated position, or else 0


@kernel
def _add_sides(time: Times, positions: Floats, teams: Ints, total: Times) -> Times:
    """Sum the metre-seconds by which the home team has stood further towards −x than the away."""
    sums = np.empty(len(time))
    x, count = np.zeros(2), np.zeros(2)
    for frame in range(len(time)):
        x[:] = count[:] = 0
        for player in range(len(teams)):
            if not np.isnan(positions[frame, player, 0]):
                x[teams[player]] += positions[frame, player, 0]
                count[teams[player]] += 1
        seconds = min(time[frame] - total[1], 1 / SAMPLE_RATE)
        if count[0] and count[1]:
            total[0] += (x[1] / count[1] - x[0] / count[0]) * seconds
        sums[frame], total[1] = total[0], time[frame]
    return sums


@kernel
def _playable(positions: Floats, ball: Floats, teams: Ints, team: Ints) -> Flags:
    playable = np.zeros(len(ball), np.bool_)
    for frame in range(len(ball)):
        present = 0
        for player in range(len(teams)):
            if not np.isnan(positions[frame, player, 0]):
                present |= 1 << teams[player]
        playable[frame] = present == 3 and team[frame] != NOBODY and not np.isnan(ball[frame, 0])
    return playable


class _Trail:
    """This holds the frames of the last so many seconds."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self.time = np.zeros(0)
        self.positions = np.zeros((0, 0, 2), np.float32)
        self.ball = np.zeros((0, 2), np.float32)

    def widen(self, players: int) -> None:
        more = ((0, 0), (0, players - self.positions.shape[1]), (0, 0))
        self.positions = np.pad(self.positions, more, constant_values=np.nan)

    def add(self, frames: SentFrames) -> None:
        first = self.time.searchsorted(frames.time[0] - self._seconds - _EARLY)
        self.time = np.concatenate([self.time[first:], frames.time])
        self.positions = np.concatenate([self.positions[first:], frames.positions])
        self.ball = np.concatenate([self.ball[first:], frames.ball])


class CausalState:
    """This follows one period. What the provider says of a frame counts before any inference."""

    def __init__(self, sport: Sport, options: Options, period: int, flag: Direction | None) -> None:
        """`sport` is on the match's pitch. `flag` is the provider's direction for the home team."""
        self.period = period
        self._sport = sport
        self._options = options
        self._given = _SIGNS[options.home_direction.get(period)]
        self._flag = _SIGNS[flag]
        # Where the teams change ends after each score, these are the home team's directions.
        self._opening = self._given or self._flag
        self._ends = self._opening or 1
        self._ends_at_score = 0
        self._plays: list[
            tuple[float, bool]
        ] = []  # Each is an event's time, and whether it scored.
        self._sides = np.array([0, -np.inf])
        self._held: list[tuple[float, int]] = []
        self._players: list[Player] = []
        self._ids: list[str] = []
        self._teams = team_indices([])
        self._keeper = np.zeros(0, np.bool_)
        self._estimator = CausalEstimator(sport)
        self._recent = _Trail(LONGEST_STEP)
        self._samples = _Trail(HISTORY)
        self._team = possession.new_memory()
        self._holder = possession.new_memory()
        self._sent_team = NOBODY
        self._begun = self._names_holders = False
        self._live = True
        self._last_sample = self._last_review = -math.inf
        self._events: pl.DataFrame | None = None
        self._classes: EventClasses | None = None
        self._touches: list[tuple[float, int]] = []  # These are the events yet to be applied.
        self._restarts: list[tuple[float, float]] = []
        self._changes: list[tuple[float, str]] = []

    def enrol(self, players: list[Player]) -> None:
        """`players` begins with those who are known already, in the same order."""
        if new := players[len(self._players) :]:
            self._players = list(players)
            self._ids = [player.id for player in players]
            self._teams = team_indices(players)
            self._keeper = np.append(self._keeper, [player.keeper for player in new])
            self._estimator.add(new)
            self._recent.widen(len(players))
            self._samples.widen(len(players))

    def tell(self, events: pl.DataFrame) -> None:
        """Take labelled events of this period. Each counts once the frames have reached it."""
        if self._events is None:
            self._events = events
        else:
            since = self._samples.time[0] - 3 * HISTORY if len(self._samples.time) else -math.inf
            self._events = pl.concat([self._events.filter(pl.col("start_time") >= since), events])
        self._classes = EventClasses.of(self._events) if len(self._events) else None
        touches = events.filter(is_on_ball).drop_nulls("team").select("start_time", "team")
        self._touches += [(time, TEAMS.index(team)) for time, team in touches.rows()]
        self._touches.sort(key=lambda touch: touch[0])
        if not self._sport.stays_goal_side:
            plays = events.filter(is_on_ball).select("start_time", action_is("goal"))
            self._plays = sorted([*self._plays, *plays.rows()], key=lambda play: play[0])
        end = pl.max_horizontal("start_time", "end_time").alias("end")
        self._restarts += events.filter(lifts_offside).select("start_time", end).rows()
        self._changes += [(change.time, change.player) for change in logged_changes(events)]

    def advance(self, frames: SentFrames) -> list[LiveFrames]:
        """Take frames that are later than all before, with a column for each enrolled player."""
        if len(frames.time) == 1:
            return [self._advance(frames)]
        edges = np.flatnonzero(np.diff((frames.time + _EARLY) // REVIEW)) + 1
        return [self._advance(frames[a:b]) for a, b in pairwise([0, *edges, len(frames.time)])]

    def _advance(self, frames: SentFrames) -> LiveFrames:
        time, teams = frames.time, self._teams
        self._recent.add(frames)
        first = len(self._recent.time) - len(time)
        velocities = trailing_velocities(self._recent.time, self._recent.positions, first)
        self._apply_changes(time[0])
        estimates = self._estimator.advance(time, frames.positions, frames.ball)
        velocities += estimates.velocities
        team, holder = self._possession(frames)
        sampled = self._sample(frames)
        due = (review := (time[0] + _EARLY) // REVIEW) > self._last_review
        if due and not self._sport.stays_goal_side:
            self._review_ends(time[0])
        home = self._home_direction(frames)
        if due and self._players:
            self._review_keepers(len(self._samples.time) - len(sampled) + 1, int(home[0]))
        self._last_review = review
        if not self._sport.stays_goal_side:
            held = sampled[(holder[sampled] != NOBODY) & ~np.isnan(frames.ball[sampled, 0])]
            self._held += zip(frames.ball[held, 0].tolist(), team[held].tolist(), strict=True)
        scenes = Scenes(
            player_ids=self._ids,
            positions=estimates.positions,
            velocities=velocities,
            ball=frames.ball,
            attacking=team[:, None] == teams,
            keeper=self._keeper[None].repeat(len(time), 0),
            holder=holder[:, None] == np.arange(len(teams)),
            direction=np.where(team == 1, -home, home),
            restart=self._restart(time),
        )
        playable = _playable(estimates.positions, scenes.ball, teams, team)
        live = self._in_play(frames, sampled)
        return LiveFrames(self.period, time, scenes, teams, team, playable, live, estimates.error)

    def _apply_changes(self, now: float) -> None:
        for change in [change for change in self._changes if change[0] <= now]:
            self._changes.remove(change)
            column = self._ids.index(change[1]) if change[1] in self._ids else NOBODY
            # A change of someone who has not been seen yet brings them on.
            before = self._samples.positions[self._samples.time < change[0]]
            if column != NOBODY and not np.isnan(before[:, column, 0]).all():
                self._estimator.remove(column)

    def _restart(self, time: Times) -> Flags:
        restart = np.zeros(len(time), np.bool_)
        self._restarts = [span for span in self._restarts if span[1] >= time[0] - _EARLY]
        for start, end in self._restarts:
            restart |= (time >= start - _EARLY) & (time <= end + _EARLY)
        return restart

    def _possession(self, frames: SentFrames) -> tuple[Ints, Ints]:
        time, teams, reach = frames.time, self._teams, self._sport.reach
        told = np.full(len(time), NOBODY, np.int8)
        while self._touches and self._touches[0][0] <= time[-1] + _EARLY:
            moment, side = self._touches.pop(0)
            if moment >= possession.last_touch(self._team):  # A late event is often old news.
                told[time.searchsorted(moment - _EARLY)] = side
        distance = ball_distances(frames.positions, frames.ball)
        if not self._begun:  # Before anyone has had the ball, it is the nearest player's.
            nearest = possession.nearest_team(distance, teams, np.inf)
            for row in np.flatnonzero((nearest != NOBODY) | (told != NOBODY))[:1]:
                told[row] = nearest[row] if told[row] == NOBODY else told[row]
                self._begun = True
        near = possession.nearest_team(distance, teams, reach)
        team = possession.follow_team(time, near, told, self._team)
        holder = np.full(len(time), NOBODY, np.int16)
        named = np.zeros(len(time), np.bool_)
        marks = zip(frames.possession.tolist(), frames.holder.tolist(), strict=True)
        for row, (side, player) in enumerate(marks):
            self._names_holders |= player != NOBODY
            if side != NOBODY or player != NOBODY:
                self._sent_team = teams[player] if side == NOBODY else side
            if self._sent_team != NOBODY:
                team[row] = self._sent_team
            named[row] = self._names_holders
            if player != NOBODY and teams[player] == team[row]:
                holder[row] = player
        found = possession.follow_holder(time, distance, teams, team, reach, self._holder)
        return team, np.where(named, holder, found)

    def _sample(self, frames: SentFrames) -> Ints:
        """Keep the first frame of each fifth of a second, and give the rows of those."""
        rows = []
        for row, moment in enumerate(frames.time.tolist()):
            if (sample := math.floor((moment + _EARLY) * SAMPLE_RATE)) > self._last_sample:
                self._last_sample = sample
                rows.append(row)
        sampled = np.array(rows, np.intp)
        if rows:
            self._samples.add(frames[sampled])
        return sampled

    def _in_play(self, frames: SentFrames, sampled: Ints) -> Flags:
        live = np.full(len(frames.time), self._live)
        if len(sampled) and (frames.in_play == NOBODY).any():
            trail, sport = self._samples, self._sport
            tracks = trail.time, trail.positions, trail.ball
            judged = period_in_play(*tracks, sport, sport.pitch, self._classes, causal=True)
            for row, state in zip(sampled, judged[-len(sampled) :], strict=True):
                live[row:] = state
        self._live = live[-1]
        return np.where(frames.in_play == NOBODY, live, frames.in_play == 1)

    def _home_direction(self, frames: SentFrames) -> Ints:
        if self._given and self._sport.stays_goal_side:
            return np.full(len(frames.time), self._given, np.int8)
        if self._held:
            return np.full(len(frames.time), self._ends, np.int8)
        sides = _add_sides(frames.time, frames.positions, self._teams, self._sides)
        if not self._sport.stays_goal_side and self._opening:
            sides[:] = 0
        clear = np.abs(sides) > (CLEAR_SIDES if self._flag else 0)
        return np.where(clear, np.sign(sides), self._ends).astype(np.int8)

    def _review_ends(self, now: float) -> None:
        """The ends change at the first event after a score, or else when the play shows it."""
        while self._plays and self._plays[0][0] <= now + _EARLY:
            if self._plays.pop(0)[1]:
                self._ends_at_score = self._ends
            elif self._ends_at_score:
                self._ends = self._opening = -self._ends_at_score
                self._ends_at_score = 0
                self._held.clear()
        if self._held:
            del self._held[:-MOST_HELD]
            x, team = np.array(self._held, np.float32).T
            line = self._sport.pitch.length / 2 - self._sport.goal.inset
            opening = self._opening if len(x) < MOST_HELD else 0
            ends = ends_from_play(x, team.astype(np.int8), np.arange(len(x)), line, opening)
            self._ends = int(ends[-1])

    def _review_keepers(self, samples: int, home: int) -> None:
        """Judge by so many of the samples, the last of which is the present frame."""
        trail, known = self._samples, {player.casefold() for player in self._ids}
        named = [n for n in keeper_names(self._options, self._players) if n.casefold() in known]
        recording = Recording(
            self._players,
            np.ones(samples, np.int16),
            trail.time[:samples],
            trail.positions[:samples],
            trail.ball[:samples],
            _NO_EVENTS,
        )
        direction = np.full(samples, home, np.int8)
        half = self._sport.pitch.length / 2
        options = Options(keepers=named)
        found = find_keepers(recording, direction, self._sport, half, options, Quality())
        for team, keepers in enumerate(found.T):
            if len(seen := keepers[keepers != NOBODY]):  # One who is off camera stays in goal.
                self._keeper[self._teams == team] = False
                self._keeper[seen[-1]] = True
