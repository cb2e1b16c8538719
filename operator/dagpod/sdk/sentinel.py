"""The marker for an argument that was not given, where None is a value like any other."""

from enum import Enum


class ArgNotSet(Enum):
    NOTSET = "NOTSET"
    SET_DURING_EXECUTION = "SET_DURING_EXECUTION"

    def __repr__(self) -> str:
        return self.name


NOTSET = ArgNotSet.NOTSET
SET_DURING_EXECUTION = ArgNotSet.SET_DURING_EXECUTION  # For a field that a decorated function fills in.
