"""What the cognitive tools share: a context, a scope, a time limit and an envelope."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Generic, NamedTuple, TypeVar

import msgspec
from msgspec import Meta

from thoughtline.caller import DEFAULT_SCOPE, Caller
from thoughtline.decoding import UNLISTED, is_absent, read_object, reader
from thoughtline.errors import Code, Failure
from thoughtline.service import Service
from thoughtline.thinking.address import SessionName, is_minted
from thoughtline.tools.tool import Tool

_CODES = {
    Code.INVALID_INPUT: "INVALID_INPUT",
    Code.TOO_LARGE: "INVALID_INPUT",
    Code.NOT_FOUND: "INVALID_INPUT",
    Code.CONFLICT: "INVALID_INPUT",
    Code.TIMEOUT: "TIMEOUT",
    Code.QUOTA_EXCEEDED: "MEMORY_ERROR",
    Code.UNAVAILABLE: "MEMORY_ERROR",
    Code.DAMAGED: "MEMORY_ERROR",
    Code.MISCONFIGURED: "CONFIGURATION_ERROR",
}


class Known(msgspec.Struct):
    """The fields of a context that the service itself reads."""

    session_id: Annotated[SessionName | None, Meta(description="Memory scope; omit for the usual one")] = None
    timestamp: Annotated[Annotated[float, Meta(le=253_402_300_799_000)] | None, UNLISTED] = None


def _read_context(value: Any) -> dict[str, Any]:
    fields = read_object(value)
    known = msgspec.structs.asdict(reader(Known)(fields))
    if known["timestamp"] is not None:
        known["timestamp"] = int(known["timestamp"])
    return fields | {name: value for name, value in known.items() if value is not None}


Context = Annotated[dict[str, Any], Meta(description="Any fields", extra={"read": _read_context, "known": Known})]


class WithContext(msgspec.Struct, kw_only=True):
    """The arguments of every cognitive tool. The fields of `Known` are in `context` under their proper names."""

    context: Context = {}

    @property
    def named_scope(self) -> str | None:
        return self.context.get("session_id")


class Call(NamedTuple):
    """What a cognitive handler knows about its call."""

    caller: Caller
    scope: str
    deadline: float
    """A time of `time.monotonic`. Work in a thread must watch it, since a thread cannot be cancelled."""

    @property
    def read_scopes(self) -> tuple[str, ...]:
        """A scope that was inferred also reads `default`, which holds what is true in all projects."""
        is_inferred = self.scope == self.caller.inferred_scope != DEFAULT_SCOPE and not self.caller.scope
        return (self.scope, DEFAULT_SCOPE) if is_inferred else (self.scope,)


A = TypeVar("A", bound=WithContext)
C = TypeVar("C")


class Performance(msgspec.Struct):
    duration_ms: float


class Metadata(msgspec.Struct):
    tool: str
    timestamp: int
    session_id: str
    performance: Performance


class Envelope(msgspec.Struct, Generic[C]):
    content: C
    metadata: Metadata


@dataclass(frozen=True, eq=False, kw_only=True)
class CognitiveTool(Tool[A, Envelope[C]]):
    group: ClassVar[str] = "cognitive"

    def explain(self, failure: Failure, caller: Caller) -> dict[str, Any]:
        problem = failure.problems[0]
        details = {"parameter": ".".join(map(str, problem.path)) or None, "expected_type": problem.expected}
        code = _CODES.get(failure.code, "PROCESSING_ERROR")
        return {
            "content": None,
            "error": {"code": code, "message": failure.message, "details": details, **failure.wait},
            "metadata": failure.extra.get("metadata") or _metadata(self.name, scope_of(caller, None), 0),
        }


def cognitive(
    *,
    name: str,
    arguments: type[A],
    content: type[C],
    handler: Callable[[Service, Call, A], Awaitable[C]],
    **traits: Any,
) -> CognitiveTool[A, C]:
    """A tool whose handler gives the `content` of its answer. `traits` are the other fields of `Tool`."""

    async def enveloped(service: Service, caller: Caller, given: A) -> Envelope[C]:
        started = time.monotonic()
        limit_ms = service.settings.cognitive_timeout_ms
        # The answer to keep for an Idempotency-Key is the envelope, not that of a write inside the handler.
        inner = msgspec.structs.replace(caller, receipt=None)
        call = Call(inner, scope_of(caller, given.named_scope), started + limit_ms / 1000)
        try:
            async with asyncio.timeout(limit_ms / 1000), service.turns.of((caller.identity.tenant, call.scope)):
                result = await handler(service, call, given)
        except (Failure, TimeoutError) as error:
            late = Failure(Code.TIMEOUT, f"{name} took over {limit_ms} ms (COGNITIVE_TIMEOUT_MS). Send less.")
            failure = _own_copy(error) if isinstance(error, Failure) else late
            failure.extra["metadata"] = _metadata(name, call.scope, time.monotonic() - started)
            raise failure from None
        if caller.receipt:
            caller.receipt.session_id = getattr(result, "session_id", None)
            caller.receipt.quotes = not traits.get("destructive")  # The other writes answer with memories.
        return Envelope(result, _metadata(name, call.scope, time.monotonic() - started))

    result: Any = Envelope.__class_getitem__(content)  # type: ignore[attr-defined]
    return CognitiveTool(name=name, arguments=arguments, result=result, handler=enveloped, **traits)


def scope_of(caller: Caller, named: str | None) -> str:
    """The scope of a call's memories. A session's id is never taken for one, so that memories outlive a chat."""
    for name in (caller.scope, named, caller.session):
        if isinstance(name, str) and not is_absent(name) and not is_minted(name):
            return name
    return caller.home_scope


def _own_copy(failure: Failure) -> Failure:
    """Callers that shared a read get the same exception, so each must copy it before it adds its own scope."""
    copy = Failure(failure.code, failure.message, retry_after=failure.retry_after, extra=failure.extra)
    copy.problems = failure.problems
    return copy


def _metadata(tool: str, scope: str, seconds: float) -> Metadata:
    return Metadata(tool, int(time.time() * 1000), scope, Performance(round(seconds * 1000, 2)))
