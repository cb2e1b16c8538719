"""When a task runs, and how its priority is counted. Each member is also its string."""

from enum import StrEnum, auto


class TriggerRule(StrEnum):
    ALL_SUCCESS = auto()
    ALL_FAILED = auto()
    ALL_DONE = auto()
    ALL_DONE_MIN_ONE_SUCCESS = auto()
    ALL_DONE_SETUP_SUCCESS = auto()
    ALL_SKIPPED = auto()
    ONE_SUCCESS = auto()
    ONE_FAILED = auto()
    ONE_DONE = auto()
    NONE_FAILED = auto()
    NONE_FAILED_MIN_ONE_SUCCESS = auto()
    NONE_FAILED_OR_SKIPPED = auto()
    NONE_SKIPPED = auto()
    ALWAYS = auto()
    DUMMY = auto()

    @classmethod
    def is_valid(cls, trigger_rule: str) -> bool:
        return trigger_rule in cls

    @classmethod
    def all_triggers(cls) -> set[TriggerRule]:
        return set(cls)


class WeightRule(StrEnum):
    DOWNSTREAM = auto()
    UPSTREAM = auto()
    ABSOLUTE = auto()
