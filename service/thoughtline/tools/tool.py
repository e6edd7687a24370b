"""What a tool is, and how any transport calls one."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

import msgspec

from thoughtline.caller import Caller
from thoughtline.decoding import decode
from thoughtline.errors import Code, Failure
from thoughtline.monitoring.calls import record_tool
from thoughtline.service import Service

A = TypeVar("A", bound=msgspec.Struct)
R = TypeVar("R")


@dataclass(frozen=True, eq=False, kw_only=True)
class Tool(Generic[A, R]):
    group: ClassVar[str] = "thinking"

    name: str
    description: str
    arguments: type[A]
    result: type[R]
    handler: Callable[[Service, Caller, A], Awaitable[R]]
    second_name: str | None = None
    read_only: bool = False
    destructive: bool = False
    idempotent: bool = False

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name, self.second_name) if self.second_name else (self.name,)

    async def call(self, service: Service, caller: Caller, arguments: Any) -> R:
        """Runs the tool on its arguments as they were sent, or as already decoded."""
        started = time.perf_counter()
        try:
            if caller.identity.read_only and not self.read_only:
                raise Failure(Code.FORBIDDEN, f"This key is read-only, and {self.name} writes. Use another key.")
            if not isinstance(arguments, self.arguments):
                arguments = decode(self.arguments, arguments)
            return await self.handler(service, caller, arguments)
        finally:
            record_tool(self.name, started)

    def explain(self, failure: Failure, caller: Caller) -> dict[str, Any]:
        """A failure as this tool's callers expect to read it."""
        return {"error": failure.message, "code": failure.code, "status": "failed", **failure.wait, **failure.extra}
