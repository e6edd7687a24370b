"""Reads what a client sends."""

import json
import re
from typing import Any, Literal

import msgspec
from msgspec import Struct, field

from thoughtline.decoding import parse_json, strict_decoder
from thoughtline.errors import Failure
from thoughtline.mcp.jsonrpc import PARSE_ERROR, Id, ProtocolError, invalid
from thoughtline.tools.thinking import RECORD

_ID = rb'"id"\s*:\s*(-?[0-9]{1,18}|"[ !#-\[\]-~]{0,200}")\s*'
_PLAIN_MEMBERS = rb'(?:\s*"\w+"\s*:\s*"[\w./]*"\s*,)*'
_ID_FIRST, _ID_LAST = re.compile(rb"\s*\{%b\s*%b," % (_PLAIN_MEMBERS, _ID)), re.compile(rb",\s*%b\}\s*$" % _ID)
EDGE_BYTES = 512


class Meta(Struct, gc=False):
    """What a stateless request says of itself, and what any request says of its trace."""

    revision: Any = field(default=None, name="io.modelcontextprotocol/protocolVersion")
    capabilities: Any = field(default=None, name="io.modelcontextprotocol/clientCapabilities")
    client: Any = field(default=None, name="io.modelcontextprotocol/clientInfo")
    traceparent: Any = None
    tracestate: Any = None


class Params(Struct, gc=False):
    """Those that a tool call needs, and for any other method `whole`."""

    name: Any = None
    arguments: Any = None
    meta: Meta | None = field(default=None, name="_meta")
    whole: Any = None


class Message(Struct, gc=False):
    """A request, or without an id a notification. A client's response, which we never ask for, has no method either."""

    id: Id
    method: str
    params: Params

    @property
    def given(self) -> dict[str, Any]:
        return self.params.whole or {}


class Batch(Message, gc=False):
    members: list[Any]
    """Still to be read, since a bad one must not spoil the others."""


def _thought_call() -> type[Message]:
    """A well-formed call of the thinking tool, which nearly every message is, so that one pass in C reads it."""
    thought = strict_decoder(RECORD.arguments)
    assert thought
    called: Any = Literal[RECORD.names]
    params = msgspec.defstruct("Params", [("name", called), ("arguments", thought.type)], bases=(Params,))
    fields: Any = [
        ("id", int | str),
        ("method", Literal["tools/call"]),
        ("params", params),
        ("jsonrpc", Literal["2.0"]),
    ]
    return msgspec.defstruct("ThoughtCall", fields, bases=(Message,))  # type: ignore[return-value]


_read_thought_call = msgspec.json.Decoder(_thought_call()).decode


def parse(data: bytes) -> Message:
    try:
        return _read_thought_call(data)
    except (ValueError, RecursionError):
        pass
    try:
        value = parse_json(data)
    except Failure as failure:
        return _salvage(data, failure)
    return Batch(None, "", Params(), value) if type(value) is list else read(value)


def read(value: Any) -> Message:
    if type(value) is not dict:
        raise invalid("A JSON-RPC message must be an object.")
    id, method, params = value.get("id"), value.get("method"), value.get("params")
    if method is None and ("result" in value or "error" in value):
        return Message(None, "", Params())
    if type(id) is not int and type(id) is not str and "id" in value:
        raise invalid("id must be a string or a whole number. Leave it out of a notification.")
    if value.get("jsonrpc") != "2.0":
        raise invalid('jsonrpc must be "2.0".', id)
    if type(method) is not str:
        raise invalid("method must be a string.", id)
    if type(params) is not dict:
        if params not in (None, []):
            raise invalid("params must be an object.", id)
        params = {}
    meta = msgspec.convert(params["_meta"], Meta) if type(params.get("_meta")) is dict else None
    return Message(id, method, Params(params.get("name"), params.get("arguments"), meta, params))


def id_at_edge(start: bytes, end: bytes) -> Id:
    """The id of a message that cannot be parsed. Clients put it first or last, and wait in vain without it."""
    found = _ID_FIRST.match(start[:EDGE_BYTES]) or _ID_LAST.search(end[-EDGE_BYTES:])
    if found is None:
        return None
    return found[1][1:-1].decode() if found[1].startswith(b'"') else int(found[1])


def _salvage(data: bytes, failure: Failure) -> Message:
    """Arguments with half an emoji in them are the model's to mend, so the failure takes their place in the call."""
    id = None
    try:
        value = json.loads(data.decode(errors="replace"), strict=False)
        del value["params"]["arguments"]
        message = read(parse_json(json.dumps(value).encode()))
        if message.method == "tools/call":
            message.params.arguments = failure
            return message
        id = message.id
    except json.JSONDecodeError:
        pass
    except (Failure, LookupError, RecursionError, TypeError, ValueError):
        id = id_at_edge(data, data)
    raise ProtocolError(PARSE_ERROR, failure.message, status=400, id=id)
