"""The `run_habits` report: whether each player tends to go early or late."""

from typing import Literal

from pydantic import Field

from models.timing.summaries import Habit
from models.timing.value import TIE
from models.timing.valued_runs import ValuedRun
from services.analyses.timing.run_reports import RunsRequest, RunsSpec
from services.jobs.job_type import JobContext, JobType, Plan
from services.matches.match_sets import ReportResult, identity, provenance
from services.storage.backend import Backend


class RunHabitsRequest(RunsRequest):
    report: Literal["run_habits"]


class RunHabitsSpec(RunsSpec):
    report: Literal["run_habits"] = "run_habits"


class PlayerHabit(Habit):
    team: str = Field(description="its name or, where it has none, the match and the side")
    player: str = Field(description="the id in the first match with a run of theirs")
    match_id: str | None = Field(description="for an anonymous track, the match that it is in")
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
    found = []
    left_out = 0
    setup = next(iter(spec.matches.values()))
    by_player: dict[tuple[str, str, str | None, int | None], list[ValuedRun]] = {}
    for match, runs in spec.valued(context):
        found.append(match)
        informative = [one for one in runs if is_informative(one, len(setup.shifts))]
        left_out += len(runs) - len(informative)
        for player in match.players:
            for one in (one for one in informative if one.player == player.id):
                # An anonymous track may be someone else in the next period.
                match_id, period = (match.id, one.period) if player.anonymous else (None, None)
                by_player.setdefault((*identity(match, player), match_id, period), []).append(one)

    def habit(runs: list[ValuedRun]) -> Habit:
        return Habit.of([one.best_shift for one in runs], setup.max_shift)

    players = [
        PlayerHabit(
            **dict(habit(runs)),
            team=team,
            player=runs[0].player,
            match_id=match_id,
            period=period,
            mean_lost=round(sum(one.lost for one in runs) / len(runs), 4),
        )
        for (team, _, match_id, period), runs in by_player.items()
    ]
    everyone = habit([one for runs in by_player.values() for one in runs])
    return RunHabitsResult(
        **dict(spec), **provenance(found), players=players, everyone=everyone, left_out=left_out
    )


REPORT = JobType(RunHabitsSpec, RunHabitsResult, _run, RunHabitsRequest, _plan)
