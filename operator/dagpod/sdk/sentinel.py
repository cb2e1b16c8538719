"""The marker for an argument that was not given, where None is a value like any other."""

from enum import Enum


class ArgNotSet(Enum):
    NOTSET = "NOTSET"

    def __repr__(self) -> str:
        return "NOTSET"


NOTSET = ArgNotSet.NOTSET
