"""Logs on standard error: JSON lines for a collector, or plain lines for a person at a terminal."""

import json
import logging
import sys
import traceback
from datetime import UTC, datetime
from typing import Any

import msgspec

from thoughtline.monitoring.observation import current

# Other libraries quote their input in messages, as the MCP SDK does when it refuses a request.
_QUOTABLE = ("thoughtline", "uvicorn.error", "opentelemetry", "huggingface_hub")


def configure(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(PlainFormatter() if sys.stderr.isatty() else JsonFormatter())
    logging.basicConfig(handlers=[handler], level=max(logging.WARNING, logging.getLevelName(level.upper())), force=True)
    for name in ("thoughtline", "uvicorn.error"):
        logging.getLogger(name).setLevel(level.upper())


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return msgspec.json.encode(_fields(record)).decode()


class PlainFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = _fields(record)
        time, level, message, errors = (fields.pop(name, ()) for name in ("time", "level", "message", "exceptions"))
        # As JSON, so that no value can hold a terminal's control codes.
        details = [f"{name}={json.dumps(value)}" for name, value in fields.items() if name not in ("logger", "pid")]
        lines = [" ".join([f"{time.astimezone():%H:%M:%S} {level:7} {message}", *details])]
        for error in errors:
            lines += [f"  {error['type']}", *(f"    {frame}" for frame in error["frames"])]
        return "\n".join(lines)


def _fields(record: logging.LogRecord) -> dict[str, Any]:
    """Further fields of a line come from `extra={"fields": {…}}`."""
    quotable = record.name.startswith(_QUOTABLE)
    line: dict[str, Any] = {
        "time": datetime.fromtimestamp(record.created, UTC),
        "level": record.levelname.lower(),
        "logger": record.name,
        "message": record.getMessage() if quotable else f"Withheld; see {record.pathname}:{record.lineno}",
        "pid": record.process,
        **getattr(record, "fields", {}),
    }
    # A background task inherits the context of the request that started it, and outlives that request.
    if (observation := current.get()) and not observation.ended:
        line["request_id"] = observation.request_id()
        if observation.trace:
            line["trace_id"] = observation.trace(observation)
    if record.exc_info and (error := record.exc_info[1]):
        line["exceptions"] = _describe(error)
    return line


def _describe(error: BaseException) -> list[dict[str, object]]:
    """An exception and its causes, each without its message, which may quote a thought."""
    found = [error]
    for known in found:
        causes = known.exceptions if isinstance(known, BaseExceptionGroup) else [known.__cause__ or known.__context__]
        found.extend(cause for cause in causes if cause is not None and cause not in found)
    return [
        {
            "type": type(known).__qualname__,
            "frames": [f"{at.filename}:{at.lineno} in {at.name}" for at in traceback.extract_tb(known.__traceback__)],
        }
        for known in found
    ]
