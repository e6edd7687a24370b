"""The one way in which an operation fails. Each transport maps the codes in one place."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Self

import msgspec

FieldPath = tuple[str | int, ...]


class Code(StrEnum):
    INVALID_INPUT = "INVALID_INPUT"
    UNAUTHORIZED = "UNAUTHORIZED"
    FORBIDDEN = "FORBIDDEN"
    NOT_FOUND = "NOT_FOUND"
    CONFLICT = "CONFLICT"
    TOO_LARGE = "TOO_LARGE"
    RATE_LIMITED = "RATE_LIMITED"
    QUOTA_EXCEEDED = "QUOTA_EXCEEDED"
    UNAVAILABLE = "UNAVAILABLE"
    TIMEOUT = "TIMEOUT"
    DAMAGED = "DAMAGED"
    MISCONFIGURED = "MISCONFIGURED"


class Problem(msgspec.Struct, frozen=True):
    """One thing that is wrong. `expected` is the JSON type that the field at `path` takes."""

    path: FieldPath
    message: str
    expected: str | None = None


class Failure(Exception):
    """A refusal whose message says what to do next. It may quote a caller's text, so it is never logged."""

    def __init__(
        self,
        code: Code,
        message: str,
        *,
        field: str | None = None,
        retry_after: int | None = None,
        extra: Mapping[str, object] | None = None,
    ) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.problems: Sequence[Problem] = [Problem((field,) if field else (), message)]
        self.retry_after = retry_after
        self.extra = dict(extra or {})

    @property
    def wait(self) -> dict[str, int]:
        """`retryAfter` as a field of a JSON answer, where waiting helps."""
        return {"retryAfter": self.retry_after} if self.retry_after else {}

    @classmethod
    def of(cls, problems: Sequence[Problem], code: Code = Code.INVALID_INPUT) -> Self:
        failure = cls(code, "; ".join(problem.message for problem in problems))
        failure.problems = problems
        return failure


def bad_cursor() -> Failure:
    return Failure(Code.INVALID_INPUT, "cursor must be the nextCursor of an earlier page", field="cursor")
