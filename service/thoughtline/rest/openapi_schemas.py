"""The schemas of the OpenAPI document: msgspec's, put in the form from which generators make good clients.

Generators take a field with a `default` for one that is always there, even in a request. So no schema has one. A field
is required if a request must send it, or if every answer has it.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any, get_origin

import msgspec
from msgspec import inspect

from thoughtline.decoding import describe
from thoughtline.store.feed.events import FeedEvent, Reset, SessionDeleted
from thoughtline.thinking.thought import Entry

Json = dict[str, Any]

_REFERENCE = "#/components/schemas/"


class Schemas:
    """They are made together, so that they share components."""

    def __init__(self, bodies: Iterable[Any], results: Iterable[Any]) -> None:
        bodies, results = list(bodies), [*results, Entry, FeedEvent]
        sent = _structs(bodies)
        structs = _structs(results) | sent
        kinds = list(dict.fromkeys([*bodies, *results, *structs]))
        schemas, components = msgspec.json.schema_components(kinds, ref_template=_REFERENCE + "{name}")
        self._schemas = dict(zip(kinds, map(plain, schemas), strict=True))
        self.components: Json = {_name(name): plain(schema) for name, schema in components.items()}
        for kind, struct in structs.items():
            self._finish(kind, struct, is_sent=kind in sent)
        self.components |= self._events()

    def of(self, kind: Any) -> Json:
        return self._schemas[kind]  # type: ignore[no-any-return]

    def _finish(self, kind: Any, struct: inspect.StructType, *, is_sent: bool) -> None:
        name = self.of(kind)["$ref"].removeprefix(_REFERENCE)
        component = self.components[name]
        component["title"] = name
        component.pop("description", None)  # A struct's docstring is written for its maintainers.
        omits_defaults = (get_origin(kind) or kind).__struct_config__.omit_defaults
        for field in struct.fields:
            schema = component["properties"][field.encode_name]
            if "default" in schema:
                del schema["default"]
                if not (is_sent or omits_defaults):
                    component["required"].append(field.encode_name)
            if is_sent and _is_object_or_null(schema):
                # Sending null is the same as leaving it out, and generators give a union's members ugly names.
                schema |= schema.pop("anyOf")[0]
            if not is_sent and any(isinstance(each, inspect.DateTimeType) for each in _choices(field.type)):
                schema.get("anyOf", [schema])[0]["format"] = "date-time"

    def _events(self) -> Json:
        """What the `data` of each stream's events holds. A thought is as it is stored, but its text is `content`."""
        entry, feed = self.components["Entry"], self.of(FeedEvent)
        renamed = {"thought": "content"}
        thought = {
            "type": "object",
            "properties": {renamed.get(name, name): schema for name, schema in entry["properties"].items()},
            "required": [renamed.get(name, name) for name in entry["required"]],
        }
        done = {"type": "object", "properties": {"done": {"type": "boolean"}}, "required": ["done"]}
        others = [self.of(Reset), self.of(SessionDeleted)]
        return {
            "FeedEvent": {"oneOf": feed["anyOf"], "discriminator": feed["discriminator"]},
            "StreamedThought": thought,
            "StreamDone": done,
            "ThoughtStreamEvent": {"oneOf": [reference("StreamedThought"), reference("StreamDone"), *others]},
        }


def reference(name: str) -> Json:
    return {"$ref": _REFERENCE + name}


def of_query(kind: type[msgspec.Struct]) -> Iterator[Json]:
    """The parameters of a query, which has no way to say null."""
    (properties,) = (each["properties"] for each in msgspec.json.schema(kind)["$defs"].values())
    for field in describe(kind):
        given = plain(properties[field.name])
        only: Json = next((choice for choice in given.pop("anyOf", ()) if choice != {"type": "null"}), {})
        schema = {key: value for key, value in (given | only).items() if value not in (None, [], ())}
        about = {"description": schema.pop("description")} if "description" in schema else {}
        yield {"name": field.name, "in": "query", "required": field.required, "schema": schema, **about}


def plain(schema: Any) -> Any:
    """With our names in its references, and with what generators would otherwise have to guess spelled out."""
    if isinstance(schema, list):
        return list(map(plain, schema))
    if isinstance(schema, str) and schema.startswith(_REFERENCE):
        return _REFERENCE + _name(schema.removeprefix(_REFERENCE))
    if not isinstance(schema, dict):
        return schema
    result = {key: plain(value) for key, value in schema.items()}
    if isinstance(choices := result.get("enum"), list) and all(type(choice) is str for choice in choices):
        result["type"] = "string"
    if result.get("type") == "object" and "properties" not in result:
        result.setdefault("additionalProperties", True)
    return result


def _is_object_or_null(schema: Json) -> bool:
    return [choice.get("type") for choice in schema.get("anyOf", ())] == ["object", "null"]


def _name(given: str) -> str:
    """msgspec tells namesakes apart by their whole module paths, and writes `Envelope[Frame]` as `Envelope_Frame_`."""
    parts = re.findall(r"[A-Za-z0-9]+", ".".join(given.split(".")[-2:]))
    return "".join(part[0].upper() + part[1:] for part in (parts[::-1] if given.endswith("_") else parts))


def _structs(kinds: list[Any]) -> dict[Any, inspect.StructType]:
    """Every struct that some types hold, at any depth."""
    found: dict[Any, inspect.StructType] = {}
    pending = list(inspect.multi_type_info(kinds))
    while pending:
        for each in _choices(pending.pop()):
            if isinstance(each, inspect.StructType) and each.cls not in found:
                found[each.cls] = each
                pending += [field.type for field in each.fields]
            elif isinstance(each, inspect.CollectionType):
                pending.append(each.item_type)
            elif isinstance(each, inspect.DictType):
                pending.append(each.value_type)
    return found


def _choices(kind: inspect.Type) -> Iterator[inspect.Type]:
    """The members of a union, or else the type itself, without `Annotated`."""
    if isinstance(kind, inspect.Metadata):
        yield from _choices(kind.type)
    elif isinstance(kind, inspect.UnionType):
        for member in kind.types:
            yield from _choices(member)
    else:
        yield kind
