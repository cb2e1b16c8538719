"""`dagpod dags preview`."""

from argparse import Namespace
from datetime import UTC, datetime

from dagpod.cli import source
from dagpod.cli.options import command, option, output, positive, time
from dagpod.cli.show import say, show
from dagpod.engine.timetable import Timetable, start_of
from dagpod.model.schedule import Schedule


@command(
    source.DAG_ID,
    source.SUBDIR,
    option("--now", type=time, metavar="TIME", help="when the DAG is installed (default: now)"),
    option("--count", type=positive, default=5, metavar="N", help="how many runs (default: %(default)s)"),
    source.inputs,
    output(),
)
def preview(args: Namespace) -> None:
    """List the runs that a new install of the DAG would start if its schedule were not held, overdue runs first."""
    compiled, dag = source.compile_dag(args)
    schedule = Schedule.model_validate(dag.spec.get("schedule", {}))
    clock = source.aware(args.now, compiled) or datetime.now(UTC).replace(microsecond=0)
    timetable = Timetable(schedule, start_of(schedule, clock), clock)
    # When a continuous schedule's second run starts depends on how long the first takes.
    count = 1 if schedule.continuous else args.count
    runs: list[dict[str, str]] = []
    last = None
    while len(runs) < count and (tick := timetable.next(last, clock)):
        runs.append(
            {
                "run_id": tick.run_id,
                "logical_date": tick.logical_date.isoformat(),
                "data_interval_start": tick.interval.start.isoformat(),
                "data_interval_end": tick.interval.end.isoformat(),
                "run_after": tick.run_after.isoformat(),
            }
        )
        last, clock = tick.interval, max(clock, tick.run_after)
    if not runs:
        say(f"{args.dag_id} has no scheduled run to come.")
    show(runs, args.output)
