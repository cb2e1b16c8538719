"""Mistakes of the caller's, each with a sentence to show as it is."""

from dagpod.model.reasons import Reason


class Refused(Exception):
    def __init__(self, message: str, reason: Reason = Reason.INVALID_SPEC) -> None:
        super().__init__(message)
        self.reason = reason


class NotFound(Refused):
    pass


class Conflict(Refused):
    pass


class Unavailable(Exception):
    """Not the caller's mistake: something that the operator relies on did not answer, or refused."""
