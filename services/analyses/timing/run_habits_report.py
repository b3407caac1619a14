"""The `run_habits` report: whether each player tends to go early or late."""

from typing import Any, Literal

from pydantic import Field

from models.preparation.identities import player_identities
from models.timing.summaries import Habit, VerdictCounts
from models.timing.value import TIE
from models.timing.valued_runs import ValuedRun
from services.analyses.timing.run_reports import RunsRequest, RunsSpec
from services.jobs.job_type import JobContext, JobType, Plan
from services.matches.match_sets import ReportResult, provenance, squads
from services.storage.backend import Backend


class RunHabitsRequest(RunsRequest):
    report: Literal["run_habits"]


class RunHabitsSpec(RunsSpec):
    report: Literal["run_habits"] = "run_habits"


class PlayerHabit(Habit):
    team: str = Field(description="its name or, where it has none, the match and the side")
    player: str = Field(description="the name, or else the team and shirt, or else the track's id")
    player_id: str | None = Field(default=None, description="the same in every match and side")
    match_id: str | None = Field(description="for a player who is known in one match only")
    period: int | None = Field(description="for an anonymous track, the period that it is in")
    mean_lost: float


class RunHabitsResult(ReportResult, RunHabitsSpec):
    players: list[PlayerHabit]
    everyone: Habit = Field(description="all the runs together: what to compare a player with")
    left_out: int = Field(description="runs with a scenario omitted, or with all of them equal")


def _plan(backend: Backend, tenant: str, request: RunHabitsRequest) -> Plan:
    setups, inputs = request.setups(backend, tenant)
    return Plan(RunHabitsSpec(matches=setups), inputs)


def is_informative(run: ValuedRun, shifts: int) -> bool:
    """A run that lacks its earlier scenarios could only ever look early."""
    values = [scenario.value for scenario in run.v_scenario]
    return len(values) == shifts and max(values) - min(values) > TIE


def _run(context: JobContext, spec: RunHabitsSpec) -> RunHabitsResult:
    valued = list(spec.valued(context))
    found = [match for match, _ in valued]
    team_names = squads(found)
    setup = next(iter(spec.matches.values()))
    left_out = 0
    by_player: dict[str, list[ValuedRun]] = {}
    labels: dict[str, dict[str, Any]] = {}
    for match, runs in valued:
        informative = [one for one in runs if is_informative(one, len(setup.shifts))]
        left_out += len(runs) - len(informative)
        periods = {one.period for one in informative}
        identities = {period: player_identities(match, match.id, period) for period in periods}
        for one in informative:
            who = identities[one.period][one.player]
            by_player.setdefault(who.id, []).append(one)
            label = {
                "team": team_names[match.id][one.team],
                "player": who.name,
                "match_id": None if who.scope == "all" else match.id,
                "period": one.period if who.scope == "period" else None,
            }
            labels.setdefault(who.id, label)

    def habit(runs: list[ValuedRun]) -> Habit:
        counts = VerdictCounts.count(one.verdict for one in runs)
        return Habit.of([one.best_shift for one in runs], counts, setup.max_shift)

    players = [
        PlayerHabit(
            **dict(habit(runs)),
            **labels[player_id],
            player_id=player_id,
            mean_lost=round(sum(one.lost for one in runs) / len(runs), 4),
        )
        for player_id, runs in by_player.items()
    ]
    players.sort(key=lambda row: row.team)
    everyone = habit([one for runs in by_player.values() for one in runs])
    return RunHabitsResult(
        **dict(spec), **provenance(found), players=players, everyone=everyone, left_out=left_out
    )


REPORT = JobType(RunHabitsSpec, RunHabitsResult, _run, RunHabitsRequest, _plan)
