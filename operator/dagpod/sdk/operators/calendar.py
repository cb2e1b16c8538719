"""Branching on the clock and the calendar."""

from datetime import datetime, time, timedelta
from typing import Any

from dagpod.sdk.exceptions import DefinitionError
from dagpod.sdk.operators.branch import BaseBranchOperator, Branches
from dagpod.sdk.runtime import timezone
from dagpod.sdk.runtime.weekday import WeekDay


class _TwoWayBranch(BaseBranchOperator):
    def __init__(
        self,
        *,
        follow_task_ids_if_true: Branches,
        follow_task_ids_if_false: Branches,
        use_task_logical_date: bool = False,
        use_task_execution_date: bool = False,
        use_task_execution_day: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.follow_task_ids_if_true, self.follow_task_ids_if_false = follow_task_ids_if_true, follow_task_ids_if_false
        self.use_task_logical_date = use_task_logical_date or use_task_execution_date or use_task_execution_day

    def holds(self, moment: datetime) -> bool:
        raise NotImplementedError

    def choose_branch(self, context: Any) -> Branches:
        moment = context["logical_date"] if self.use_task_logical_date else datetime.now(self.dag.timezone)
        return self.follow_task_ids_if_true if self.holds(moment) else self.follow_task_ids_if_false


class BranchDateTimeOperator(_TwoWayBranch):
    """Whether the time is within two bounds. As in Airflow, a time of day is on that moment's date in UTC."""

    def __init__(
        self, *, target_lower: datetime | time | None, target_upper: datetime | time | None, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        if target_lower is None and target_upper is None:
            raise DefinitionError("target_lower and target_upper cannot both be None")
        self.target_lower, self.target_upper = target_lower, target_upper

    def holds(self, moment: datetime) -> bool:
        day, bounds = timezone.convert_to_utc(moment).date(), (self.target_lower, self.target_upper)
        lower, upper = (
            timezone.coerce_datetime(
                datetime.combine(day, bound) if isinstance(bound, time) else bound, self.dag.timezone
            )
            for bound in bounds
        )
        if lower and upper and upper < lower and any(isinstance(bound, time) for bound in bounds):
            upper += timedelta(days=1)
        return bool((lower or moment) <= moment <= (upper or moment))


class BranchDayOfWeekOperator(_TwoWayBranch):
    def __init__(self, *, week_day: Any, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.week_day, self._days = week_day, WeekDay.validate_week_day(week_day)

    def holds(self, moment: datetime) -> bool:
        return moment.isoweekday() in self._days
