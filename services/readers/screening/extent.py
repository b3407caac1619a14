"""Refuses tracking that is of another sport, or whose extent or shape does not fit its pitch."""

import numpy as np

from models.ball.play import known, length
from models.domain.arrays import mean_known
from models.domain.match import period_slices
from models.domain.sport import Sport
from models.domain.types import TEAMS, Floats, InputError
from models.preparation.direction import end_gaps
from models.sports import SPORTS
from services.readers.parsing.source import Source
from services.readers.screening.seconds import WALKING, Seconds, beyond_lines
from services.readers.tables.coordinates import check_plausible, misfit

NEAR_LINE = 1.5  # m beyond the lines
NEAR_SHARE = 0.15  # of positions, the most that may be further out than that
WELL_OUT = 0.07  # of the pitch's width, beyond the lines
WELL_OUT_SHARE = 0.04
WIDE_SHARE = 0.005
STEADY = 10  # s for which a camera seldom keeps to the same number of each team
LONG_ENOUGH = 600  # s in which two teams use both wings
BROAD = 0.35  # of the pitch's length, the least that two whole teams and their keepers span
ACROSS = 0.05  # of the pitch's width between the teams' centres, which is more than chance
KEEPER_WIDE = 0.13  # of the pitch's width, from the line between the goals
_SIDEWAYS = "The pitch seems to lie along the file's {0}; set options.length_axis to '{0}'"


def _names(source: Source) -> str:
    files = source.with_role("tracking")
    return " and ".join(file.name for file in files[:2]) + (" and others" if files[2:] else "")


def _other_sport(counts: list[int], sport: Sport) -> Sport | None:
    """Finds the other sport, if any, that has as many a side as each team that is tracked."""
    sizes = set(counts) - {0}
    others = (other for other in SPORTS.values() if other.name != sport.name)
    return next((other for other in others if sizes == {other.team_size}), None)


def _hint(other: Sport | None) -> str:
    return f". Each team has {other.team_size}: is it sport={other.name}?" if other else ""


def check_sport(seconds: Seconds, sport: Sport, source: Source, surveyed: bool) -> None:
    """A pitch of the user's own, by `options.pitch` or its corners, admits a small-sided game."""
    counts = seconds.usual_counts()
    other = _other_sport(counts, sport)
    if (most := max(counts)) > sport.team_size:
        team = TEAMS[counts.index(most)]
        raise InputError(
            f"{_names(source)}: the {team} team has {most} players on the pitch in most frames, "
            f"and {sport.name} allows {sport.team_size}. Check `sport`, put opponents in their "
            f"own team (for GPS, by options.teams) and leave out officials{_hint(other)}"
        )
    if other is None or surveyed:
        return
    # Broadcast tracking may show so many by chance, but not the same number all the time.
    seen = seconds.counts(seconds.beyond <= NEAR_LINE)[:, np.flatnonzero(counts)]
    steady = (seen[seen.any(1)] == other.team_size).mean() > 0.85
    points = seconds.positions[seconds.beyond <= 0]
    room = np.array([other.pitch.length + 2 * other.ball.in_goal, other.pitch.width])
    fits = (np.ptp(np.quantile(points, [0.01, 0.99], 0), axis=0) < room + 2 * NEAR_LINE).all()
    smaller = other.pitch.length < sport.pitch.length / 2
    both = min(counts) > 0
    whole = (both or smaller) if len(seconds) >= STEADY else (both and smaller)
    given = source.options.pitch
    ratios = (given.length / other.pitch.length, given.width / other.pitch.width) if given else ()
    if steady and fits and whole and all(abs(ratio - 1) < 0.08 for ratio in ratios):
        raise InputError(
            f"{_names(source)}: looks like {other.name}, not {sport.name}: {other.team_size} a "
            f"side, within {other.pitch.length:g} × {other.pitch.width:g} m. Send "
            f"sport={other.name}, or for a game with fewer players its own options.pitch"
        )


def _in_the_game(seconds: Seconds, sport: Sport) -> Floats:
    """Gives the positions without those of a team's surplus that are furthest off the pitch."""
    positions = seconds.positions.copy()
    for team in range(len(TEAMS)):
        squad = np.flatnonzero(seconds.teams == team)
        surplus = squad[np.argsort(seconds.beyond[:, squad], 1)[:, sport.team_size :]]
        positions[np.arange(len(positions))[:, None], surplus] = np.nan
    return positions


def _stand_across(positions: Floats, seconds: Seconds, sport: Sport) -> bool:
    """Says whether the teams face each other across the pitch, and not along it."""
    seen = seconds.counts(known(positions))
    whole = seen.min(1) >= 0.7 * sport.team_size
    if not sport.stays_goal_side or sport.pitch.width < 30 or whole.sum() < 5:
        return False
    apart = np.zeros(2)
    for _, rows in period_slices(seconds.period):
        own = positions[rows][whole[rows]]
        home, away = (own[:, seconds.teams == team] for team in range(2))
        apart += [abs((mean_known(home[..., a]) - mean_known(away[..., a])).sum()) for a in (0, 1)]
    along, across = apart / whole.sum()
    chance = ACROSS * sport.pitch.width / (3 if whole.sum() >= LONG_ENOUGH / 2 else 1)
    return bool(across > chance and across > 3 * along)


def _keepers_at_sides(positions: Floats, seconds: Seconds, sport: Sport) -> bool:
    """Says whether whole teams leave a player far behind across the pitch, and not along it."""
    whole = seconds.counts(known(positions)) >= sport.team_size
    if not sport.has_keeper or not (whole.all(1).any() or whole.sum() >= 3 * STEADY):
        return False
    gaps = []
    for team in np.flatnonzero(whole.any(0)):
        own = positions[whole[:, team]][:, seconds.teams == team]
        gaps.append([np.maximum(*end_gaps(own[..., axis])).mean() for axis in range(2)])
    along, across = np.mean(gaps, 0) / (sport.pitch.length, sport.pitch.width)
    return bool(across > 0.1 and across > 2 * along)


def _goals_off_centre(positions: Floats, seconds: Seconds, sport: Sport) -> bool:
    """Says whether both keepers keep to one side, as when percent is taken for metres."""
    whole = positions[seconds.counts(known(positions)).min(1) >= sport.team_size]
    if not sport.has_keeper or len(whole) < 3:
        return False
    rows = np.arange(len(whole))
    y = np.array([whole[rows, end(whole[..., 0], 1), 1] for end in (np.nanargmin, np.nanargmax)])
    wide = KEEPER_WIDE * sport.pitch.width
    return bool(max((y > wide).all(0).mean(), (y < -wide).all(0).mean()) > 0.8)


def _plays_past_a_touchline(seconds: Seconds, sport: Sport) -> bool:
    """Says whether several players of teams with no substitutes run well off the side and back."""
    if seconds.counts(known(seconds.positions)).max() > sport.team_size:
        return False
    past = np.abs(seconds.positions[..., 1]) - sport.pitch.width / 2
    out = (past > _well_out(sport)) & (past < sport.pitch.width) & (seconds.speed > WALKING)
    out &= (seconds.beyond < 0).any(0)
    return bool(out.any(0).sum() > 1 and out.sum() > WIDE_SHARE * known(seconds.positions).sum())


def _well_out(sport: Sport) -> float:
    return max(2 * NEAR_LINE, WELL_OUT * sport.pitch.width)


def _too_small(positions: Floats, points: Floats, seconds: Seconds, sport: Sport) -> bool:
    span = np.ptp(points, axis=0)
    people = int(known(positions).any(0).sum())
    if span.max() < 3 and (people > 2 or len(np.unique(points, axis=0)) >= 10):
        return True
    seen = seconds.counts(known(positions)).min(1)
    if sport.has_keeper and seen.max() >= sport.team_size and span[0] < BROAD * sport.pitch.length:
        return True
    low, high = np.quantile(points[:, 1], [0.001, 0.999])
    a_match = people >= 2 * (sport.team_size - 1) and np.count_nonzero(seen) >= LONG_ENOUGH
    return bool(a_match and min(-low, high) < sport.pitch.width / 4)


def check_extent(seconds: Seconds, sport: Sport, source: Source) -> None:
    names = _names(source)
    has_players = known(seconds.positions).any()
    positions = _in_the_game(seconds, sport) if has_players else seconds.ball[:, None]
    points = positions[known(positions)]
    if not len(points):
        return
    # Someone who keeps still off the pitch is on the bench, whatever the axes.
    spread = length(np.fmax.reduce(positions) - np.fmin.reduce(positions))
    outside = beyond_lines(positions, sport) > 0
    seated = (spread < 2) & (outside == known(positions)).all(0) & (len(seconds) >= 5)
    if seated.sum() < 0.4 * len(seated):
        points = positions[:, ~seated][known(positions[:, ~seated])]
    if not len(points):
        return
    # A placeholder such as 9999 says nothing of the axes, unless most values are like it.
    usable = np.abs(points).max(1) < 3 * sport.pitch.length
    if usable.mean() > 0.5:
        points = points[usable]
    elif (values := np.unique(points[~usable], axis=0)).shape[0] <= 2 < len(points[usable]):
        points = points[(points[:, None] != values).any(2).all(1)]

    def overflows(xy: Floats) -> bool:
        beyond = beyond_lines(xy, sport)
        well_out = (beyond > _well_out(sport)).mean()
        return bool(well_out > WELL_OUT_SHARE or (beyond > NEAR_LINE).mean() > NEAR_SHARE)

    too_large = has_players and overflows(points)
    across = any(
        test(positions, seconds, sport)
        for test in (_stand_across, _keepers_at_sides)
        if has_players
    )
    if (across and not too_large) or (too_large and not overflows(points[:, ::-1])):
        advice = _SIDEWAYS.format("x" if source.options.length_axis == "y" else "y")
        raise InputError(f"{names}: the players do not fit the pitch as it lies. {advice}")
    shifted = _goals_off_centre(positions, seconds, sport) or _plays_past_a_touchline(
        seconds, sport
    )
    if too_large or shifted or _too_small(positions, points, seconds, sport):
        counts = np.median(seconds.counts(known(seconds.positions)), 0).astype(int).tolist()
        raise InputError(misfit(points, names, sport.pitch) + _hint(_other_sport(counts, sport)))
    if not has_players:
        check_plausible(points, names, sport.pitch, players=False)
