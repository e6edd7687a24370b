"""The forgiving decoder: turns JSON, as models and gateways really write it, into a struct.

A struct's annotations say what each field takes. `Meta(extra=…)` can add:

- `read`: a function that reads the raw value instead, and raises `BadValue`;
- `split`: on a list's item, a function that cuts one plain text into items;
- `blank`: the value for a field that was sent as "", "null" or "none", where that differs from leaving it out;
- `verbatim`: the field is free text, in which those words mean themselves.

Unknown fields are ignored. A struct that has a method `with_unknown` is told their names.
"""

import codecs
import math
import re
from collections.abc import Callable
from functools import cache
from typing import Annotated, Any, NamedTuple, TypeVar

import msgspec
from msgspec import Meta, inspect

from thoughtline.errors import Code, Failure, FieldPath, Problem

MAX_DEPTH = 64
MAX_COUNT = 2**53 - 1  # The largest whole number that every JSON reader keeps exactly.
MAX_PROBLEMS = 20

S = TypeVar("S", bound=msgspec.Struct)
Reader = Callable[[Any], Any]

_json = msgspec.json.Decoder(float_hook=float)  # With the hook, 1e999 is refused by its field's name.
_ABSENT = frozenset({"", "null", "none"})
_FLAGS = {"true": True, "yes": True, "1": True, 1: True, "false": False, "no": False, "0": False, 0: False}
_WHOLE = re.compile(r"\s*([0-9]{1,20})(?:\.0*)?\s*")
_CLEAN_LABEL = r"(?is)\A(?!(?:null|none)\Z)\S(?:.*\S)?\Z"
_SEPARATORS = str.maketrans("", "", "_-")
_JSON_TYPES: dict[type[inspect.Type], str] = {
    inspect.IntType: "integer",
    inspect.FloatType: "number",
    inspect.BoolType: "boolean",
    inspect.ListType: "array",
    inspect.VarTupleType: "array",
    inspect.DictType: "object",
    inspect.StructType: "object",
}


class BadValue(Exception):
    """A value cannot be read. The text completes a sentence that starts with the field's name."""

    def __init__(self, text: str, code: Code = Code.INVALID_INPUT) -> None:
        self.text = text
        self.code = code


class _Faults(Exception):
    def __init__(self, faults: list[tuple[FieldPath, BadValue, str]]) -> None:
        self.faults = faults


class Field(NamedTuple):
    """A field of a struct, with its `None` and its `Annotated` taken off."""

    attribute: str
    name: str
    type: inspect.Type
    required: bool
    default: Any
    description: str | None
    extra: dict[str, Any]


def parse_json(data: bytes) -> Any:
    data = data.removeprefix(codecs.BOM_UTF8)
    try:
        value = _json.decode(data)
    except msgspec.ValidationError:
        raise Failure(Code.INVALID_INPUT, "The JSON holds a number with thousands of digits. Quote it.") from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        # The parser's own words for a lone surrogate are misleading.
        advice = " A surrogate escape, such as \\ud83d, needs its pair." if b"\\ud" in data.lower() else ""
        raise Failure(Code.INVALID_INPUT, f"This is not valid JSON in UTF-8 ({error}).{advice}") from None
    except RecursionError:
        raise _too_deep() from None
    if data.count(b"{") + data.count(b"[") > MAX_DEPTH and _is_too_deep(value):
        raise _too_deep()
    return value


def decode(kind: type[S], value: Any) -> S:
    """Reads `value` as a `kind`, or fails with every bad field. `None` counts as an empty object."""
    if strict := strict_decoder(kind):
        try:
            return msgspec.convert(value, strict.type)  # type: ignore[no-any-return]
        except msgspec.ValidationError:
            pass
    try:
        return reader(kind)({} if value is None else value)  # type: ignore[no-any-return]
    except BadValue as bad:
        raise Failure(bad.code, f"The arguments {bad.text}") from None
    except _Faults as error:
        faults = error.faults[:MAX_PROBLEMS]
        problems = [Problem(path, _sentence(path, bad.text), expected) for path, bad, expected in faults]
        raise Failure.of(problems, faults[0][1].code) from None


def decode_json(kind: type[S], data: bytes) -> S:
    if strict := strict_decoder(kind):
        try:
            return strict.decode(data)  # type: ignore[no-any-return]
        except (ValueError, RecursionError):
            pass
    return decode(kind, parse_json(data) if data.strip() else None)


def describe(kind: type[msgspec.Struct]) -> list[Field]:
    struct = inspect.type_info(kind)
    assert isinstance(struct, inspect.StructType)
    described = []
    for field in struct.fields:
        bare, extra, description = unwrap(field.type)
        described.append(Field(field.name, field.encode_name, bare, field.required, field.default, description, extra))
    return described


def unwrap(kind: inspect.Type) -> tuple[inspect.Type, dict[str, Any], str | None]:
    """The type inside `Annotated[… | None, Meta(…)]`, with that `Meta`'s extra and description."""
    if isinstance(kind, inspect.UnionType):
        (only,) = (member for member in kind.types if not isinstance(member, inspect.NoneType))
        return unwrap(only)
    if isinstance(kind, inspect.Metadata):
        bare, extra, description = unwrap(kind.type)
        return bare, extra | (kind.extra or {}), (kind.extra_json_schema or {}).get("description", description)
    return kind, {}, None


def json_type(kind: inspect.Type) -> str:
    return _JSON_TYPES.get(type(kind), "string")


def is_absent(text: str) -> bool:
    return text.strip().lower() in _ABSENT


@cache
def reader(kind: type[msgspec.Struct]) -> Reader:
    """The function that reads a `kind`, for use inside a field's own `read`."""
    fields = describe(kind)
    required = [field for field in fields if field.required]
    published = {
        field.name: (field.attribute, field.extra.get("read") or _reader(field.type), field) for field in fields
    }
    respelled = {name.translate(_SEPARATORS).lower(): known for name, known in published.items()}

    def read_struct(raw: Any) -> Any:
        values: dict[str, Any] = {}
        unknown: list[str] = []
        faults: list[tuple[FieldPath, BadValue, str]] = []
        for key, value in (raw if type(raw) is dict else read_object(raw)).items():
            known = published.get(key) or respelled.get(key.translate(_SEPARATORS).lower())
            if value is None:
                continue
            if known is None:
                unknown.append(key)
                continue
            attribute, read, field = known
            if type(value) is str and "verbatim" not in field.extra and is_absent(value):
                if "blank" in field.extra:
                    values.setdefault(attribute, field.extra["blank"])
                continue
            try:
                value = read(value)
                if attribute in values and values[attribute] not in (value, field.extra.get("blank")):
                    raise BadValue("was sent twice, in different spellings and with different values: send it once")
                values[attribute] = value
            except (BadValue, _Faults) as error:
                faults += _faults_under(field.name, field.type, error)
                values[attribute] = None
        for field in required:
            if field.attribute not in values:
                expected = json_type(field.type)
                faults.append(((field.name,), BadValue(f"is required: send it as a JSON {expected}"), expected))
        if faults:
            raise _Faults(faults)
        struct = kind(**values)
        return struct.with_unknown(unknown) if unknown and hasattr(struct, "with_unknown") else struct

    return read_struct


@cache
def strict_decoder(kind: type[msgspec.Struct]) -> msgspec.json.Decoder[Any] | None:
    """A decoder in C for input that needs no forgiving, which is nearly all. It makes a subclass of `kind`."""
    fields = []
    for field in describe(kind):
        exact: Any
        match field.type, field.extra.get("read"):
            case inspect.BoolType(), None:
                exact = bool
            case inspect.IntType(ge=least, le=most), None:
                exact = Annotated[int, Meta(ge=least or 0, le=most or MAX_COUNT)]
            case inspect.StrType(max_length=longest), None:
                exact = Annotated[str, Meta(max_length=longest, pattern=_CLEAN_LABEL)]
            case inspect.StrType(), read if read is _read_text and "verbatim" in field.extra:
                exact = Annotated[str, Meta(pattern=r"\S")]
            case _ if field.default is None:
                exact = type(None)  # Input that has this field takes the forgiving path.
            case _:
                return None
        exact = exact | None if field.default is None else exact
        fields.append((field.attribute, exact, msgspec.field(name=field.name, default=field.default)))
    twin = msgspec.defstruct(kind.__name__, fields, bases=(kind,), kw_only=True, forbid_unknown_fields=True)
    return msgspec.json.Decoder(twin)


def _reader(kind: inspect.Type) -> Reader:
    match kind:
        case inspect.BoolType():
            return _read_flag
        case inspect.IntType():
            return _count_reader(kind.ge or 0, kind.le or MAX_COUNT)
        case inspect.FloatType():
            return _number_reader(kind.ge or 0, kind.le or math.inf)
        case inspect.StrType():
            return _label_reader(kind.max_length)
        case inspect.LiteralType():
            return _choice_reader([str(choice) for choice in kind.values])
        case inspect.ListType() | inspect.VarTupleType():
            return _list_reader(kind)
        case inspect.StructType():
            return reader(kind.cls)
        case inspect.DictType():
            return read_object
    raise TypeError(f"The decoder cannot read a {kind}")


def _read_flag(value: Any) -> bool:
    try:
        return _FLAGS[value.strip().lower() if type(value) is str else value]
    except (KeyError, TypeError):
        raise BadValue("must be true or false") from None


def _count_reader(least: int, most: int) -> Reader:
    def read_count(value: Any) -> int:
        if type(value) is not int:
            if type(value) is float and value.is_integer():
                value = int(value)
            elif type(value) is str and (whole := _WHOLE.fullmatch(value)):
                value = int(whole[1])
        if type(value) is int and least <= value <= most:
            return value
        bounded = most < MAX_COUNT or (type(value) is int and value > most)
        raise BadValue(f"must be a whole number from {least} {f'to {most}' if bounded else 'up'}")

    return read_count


def _number_reader(least: float, most: float) -> Reader:
    def read_number(value: Any) -> float:
        try:
            number = float(value)
        except (TypeError, ValueError, OverflowError):
            number = math.nan
        if type(value) is not bool and math.isfinite(number) and least <= number <= most:
            return number
        raise BadValue(f"must be a number from {least:g} {f'to {most:g}' if most < math.inf else 'up'}")

    return read_number


def _label_reader(longest: int | None) -> Reader:
    def read_label(value: Any) -> str:
        if type(value) is int or (type(value) is float and value.is_integer()):
            value = str(int(value))
        if type(value) is not str:
            raise BadValue("must be a string")
        label = value.strip()
        if longest and len(label) > longest:
            raise BadValue(f"must have at most {longest} characters")
        return label

    return read_label


def _choice_reader(choices: list[str]) -> Reader:
    def read_choice(value: Any) -> str:
        if type(value) is str and (choice := value.strip().lower()) in choices:
            return choice
        raise BadValue(f"must be one of {', '.join(choices)}")

    return read_choice


def _list_reader(kind: inspect.ListType | inspect.VarTupleType) -> Reader:
    item_type, extra, _ = unwrap(kind.item_type)
    read_item = extra.get("read") or _reader(item_type)

    def read_list(value: Any) -> Any:
        if type(value) is not list:
            if type(parsed := _parse_string(value)) is list:
                value = parsed
            else:
                value = extra["split"](value) if type(value) is str and "split" in extra else [value]
        if kind.max_length and len(value) > kind.max_length:
            raise BadValue(f"must have at most {kind.max_length} items", Code.TOO_LARGE)
        items, faults = [], []
        for index, item in enumerate(value):
            try:
                items.append(read_item(item))
            except (BadValue, _Faults) as error:
                faults += _faults_under(index, item_type, error)
        if faults:
            raise _Faults(faults)
        return items if isinstance(kind, inspect.ListType) else tuple(items)

    return read_list


def read_object(value: Any) -> dict[str, Any]:
    while type(value) is str:
        value = {} if is_absent(value) else _parse_string(value)
    if type(value) is not dict:
        raise BadValue("must be a JSON object")
    return value


def _read_text(value: Any) -> str:
    if type(value) is not str:
        raise BadValue("must be a string")
    if not value or value.isspace():
        raise BadValue("cannot be empty")
    return value


def _parse_string(value: Any) -> Any:
    """The JSON inside a string, or `None`."""
    try:
        return parse_json(value.encode()) if type(value) is str else None
    except Failure:
        return None


def _faults_under(
    name: str | int, kind: inspect.Type, error: BadValue | _Faults
) -> list[tuple[FieldPath, BadValue, str]]:
    if isinstance(error, BadValue):
        return [((name,), error, json_type(kind))]
    return [((name, *path), bad, expected) for path, bad, expected in error.faults]


def _sentence(path: FieldPath, text: str) -> str:
    name = ".".join(map(str, path))
    # Clients of the replaced servers look for these exact words.
    return "Thought cannot be empty" if (name, text) == ("thought", "cannot be empty") else f"{name} {text}"


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        nested = (each.values() if type(each) is dict else each for each in level if type(each) in (dict, list))
        level = [child for children in nested for child in children]
    return any(type(each) in (dict, list) for each in level)


def _too_deep() -> Failure:
    return Failure(Code.INVALID_INPUT, f"The JSON nests more than {MAX_DEPTH} levels deep. Flatten it.")


VERBATIM = Meta(extra={"verbatim": True})

UNLISTED = Meta(extra={"unlisted": True})
"""Marks an argument that works, but is not worth a model's tokens in `tools/list`."""

Text = Annotated[str, Meta(extra={"read": _read_text, "verbatim": True})]
"""Free text, kept exactly as sent. Any other `str` is a label: trimmed, and a number counts as its digits."""

OptionalText = Annotated[str, Meta(extra={"read": _read_text})]
"""Free text in which the spellings of absent still mean absent."""
