"""Trigger rules, judged from counts of upstream states."""

from dataclasses import dataclass, replace
from typing import Self

from dagpod.model.states import FINISHED, TaskState, TriggerRule

RUN = TaskState.SCHEDULED
WAIT = None
SKIP = TaskState.SKIPPED
FAIL = TaskState.UPSTREAM_FAILED


@dataclass(slots=True)
class Tally:
    success: int = 0
    failed: int = 0
    skipped: int = 0
    upstream_failed: int = 0
    unfinished: int = 0

    def add(self, state: TaskState | None, count: int = 1) -> None:
        if state is not TaskState.REMOVED:
            field = state.value if state in FINISHED else "unfinished"
            setattr(self, field, getattr(self, field) + count)

    def copy(self) -> Self:
        return replace(self)

    @property
    def failures(self) -> int:
        return self.failed + self.upstream_failed

    @property
    def total(self) -> int:
        return self.success + self.failures + self.skipped + self.unfinished


def verdict(rule: TriggerRule, upstream: Tally, setups: Tally) -> TaskState | None:
    """The state that a waiting instance moves to, or None if it goes on waiting.

    `setups` counts a teardown's own setups, or the setups further upstream of any other task.
    """
    if rule is TriggerRule.ALWAYS or not upstream.total:
        return RUN
    if rule is TriggerRule.ALL_DONE_SETUP_SUCCESS:
        if upstream.unfinished:
            return WAIT
        return RUN if setups.success or not setups.total else FAIL if setups.failures else SKIP
    gate = _by_rule(TriggerRule.ALL_SUCCESS, setups)
    if gate in (SKIP, FAIL):
        return gate
    state = _by_rule(rule, upstream)
    return gate if state is RUN else state


def _by_rule(rule: TriggerRule, up: Tally) -> TaskState | None:
    def once_done(state: TaskState) -> TaskState | None:
        return WAIT if up.unfinished else state

    match rule:
        case TriggerRule.ALL_SUCCESS:
            return FAIL if up.failures else SKIP if up.skipped else once_done(RUN)
        case TriggerRule.ALL_FAILED:
            return SKIP if up.success or up.skipped else once_done(RUN)
        case TriggerRule.ALL_SKIPPED:
            return SKIP if up.success or up.failures else once_done(RUN)
        case TriggerRule.ALL_DONE_MIN_ONE_SUCCESS:
            return SKIP if up.skipped else once_done(RUN if up.success else FAIL)
        case TriggerRule.ONE_SUCCESS:
            return RUN if up.success else once_done(FAIL if up.failures else SKIP)
        case TriggerRule.ONE_FAILED:
            return RUN if up.failures else once_done(SKIP)
        case TriggerRule.ONE_DONE:
            return RUN if up.success or up.failed else once_done(SKIP)
        case TriggerRule.NONE_FAILED:
            return FAIL if up.failures else once_done(RUN)
        case TriggerRule.NONE_FAILED_MIN_ONE_SUCCESS:
            return FAIL if up.failures else once_done(RUN if up.success else SKIP)
        case TriggerRule.NONE_SKIPPED:
            return SKIP if up.skipped else once_done(RUN)
        case _:
            return once_done(RUN)
