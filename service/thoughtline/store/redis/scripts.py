"""Gives each Lua script a typed, keyword-only function.

The function's signature is the only place where a script's inputs are listed. From it, `script` writes the Python that
fills `KEYS` and `ARGV`, and the Lua that reads them into variables of the same names, so nothing is counted by hand:

- A `Key` goes in `KEYS`, and any other plain value in `ARGV`. Lua gets an `int` as a number and a `bool` as a boolean.
  An `int | None` may be `nil`.
- A struct becomes a table with its fields, and a `Sequence` of structs or plain values becomes an array. A struct lists
  its keys first.

At import, the script must use every parameter, and no field that a struct lacks. For that check, the Lua calls an item
of an array by its struct's name in lower case, as in `for _, write in ipairs(writes)`. The reply is converted to the
function's return type, in which a `NamedTuple` stands for a Lua array whose last items may be left out.
"""

import inspect
import re
from collections.abc import Awaitable, Callable, Sequence
from functools import wraps
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, cast, get_args, get_origin

from msgspec import Struct

from thoughtline.store.redis.client import Script

F = TypeVar("F", bound=Callable[..., Awaitable[Any]])

Key = Annotated[str, "a Redis key"]

_COMMENT = re.compile(r"--.*")


def script(
    *files: str, durable: bool = False, confirm_absence: bool = False, bulky: bool = False, allow_oom: bool = False
) -> Callable[[F], F]:
    """Makes a function without a body run `files`, which are joined in order and are relative to its module.

    With `durable`, the reply waits for the replicas. With `confirm_absence`, see `RedisClient.find`. A script whose
    reply may be large is `bulky`, so that small calls do not wait behind it. With `allow_oom`, it may write to a Redis
    that has reached its maxmemory, which is only for an operator's small writes.
    """

    def implement(function: F) -> F:
        folder, signature = Path(inspect.getfile(function)).parent, inspect.signature(function)
        _, *declared = signature.parameters.values()
        # Arrays go last, so that everything else has a fixed index.
        parameters = sorted(map(_Parameter.of, declared), key=lambda parameter: parameter.is_array)
        body = "\n".join((folder / name).read_text() for name in files)
        _check(function.__name__, parameters, _COMMENT.sub("", body))
        flags = "#!lua flags=allow-oom\n" if allow_oom else ""
        scope = {
            "_script": Script(f"{flags}{_header(parameters)}\n{body}", is_bulky=bulky),
            "_convert": _converter(signature.return_annotation),
        }
        send = "find(_script, _keys, _arguments)" if confirm_absence else f"run(_script, _keys, _arguments, {durable=})"
        # The body is generated, as that of a dataclass is. A loop over the parameters would cost each call far more.
        exec(compile(_python(function.__name__, parameters, send), f"<script {files[-1]}>", "exec"), scope)
        return cast(F, wraps(function)(cast(F, scope[function.__name__])))

    return implement


class _Parameter(NamedTuple):
    name: str
    is_array: bool
    kind: Any
    """The type of the value, or of each item of an array."""
    fields: dict[str, Any] | None
    """The type of each field, if that is a struct."""
    keys: int
    """How many keys one value holds."""

    @classmethod
    def of(cls, declared: inspect.Parameter) -> "_Parameter":
        if declared.kind is not declared.KEYWORD_ONLY or declared.default is not declared.empty:
            raise TypeError(f"{declared.name} must be keyword-only, and have no default")
        is_array = get_origin(declared.annotation) is Sequence
        kind = get_args(declared.annotation)[0] if is_array else declared.annotation
        if not (isinstance(kind, type) and issubclass(kind, Struct)):
            return cls(declared.name, is_array, kind, None, int(kind == Key))
        fields = inspect.get_annotations(kind)
        kinds = list(fields.values())
        if Key in kinds[kinds.count(Key) :] or bool in kinds:
            raise TypeError(f"{kind.__name__} must list its keys first, and have no bool")
        return cls(declared.name, is_array, kind, fields, kinds.count(Key))

    def lua(self) -> tuple[str, str]:
        """The expression that reads one value after the keys `_k` and arguments `_a`, and the line that moves those."""
        kinds = list(self.fields.values()) if self.fields else [self.kind]
        reads = [f"KEYS[_k + {at}]" for at in range(1, self.keys + 1)]
        reads += [_read(kind, f"ARGV[_a + {at}]") for at, kind in enumerate(kinds[self.keys :], 1)]
        table = self.fields and ", ".join(map("{} = {}".format, self.fields, reads))
        return f"{{{table}}}" if table else reads[0], f"_k, _a = _k + {self.keys}, _a + {len(kinds) - self.keys}"

    def python(self, value: str) -> tuple[list[str], list[str]]:
        """The expressions for the keys and the arguments in the variable `value`."""
        kinds = {f"{value}.{name}": kind for name, kind in self.fields.items()} if self.fields else {value: self.kind}
        words = [_write(kind, expression) for expression, kind in kinds.items()]
        return words[: self.keys], words[self.keys :]


def _write(kind: Any, value: str) -> str:
    if kind is bool:
        return f"b'1' if {value} else b'0'"
    return f"b'' if {value} is None else {value}" if NoneType in get_args(kind) else value


def _read(kind: Any, argument: str) -> str:
    if kind is bool:
        return f"{argument} == '1'"
    return f"tonumber({argument})" if kind in (int, int | None) else argument


def _header(parameters: list[_Parameter]) -> str:
    lines = ["local _k, _a = 0, 0"]
    for parameter in parameters:
        name, (value, advance) = parameter.name, parameter.lua()
        if parameter.is_array:
            lines.append(f"local {name} = {{}}; _a = _a + 1")
            lines.append(f"for _i = 1, tonumber(ARGV[_a]) do {name}[_i] = {value}; {advance} end")
        else:
            lines.append(f"local {name} = {value}; {advance}")
    return "\n".join(lines)


def _python(name: str, parameters: list[_Parameter], send: str) -> str:
    """The source of a function that flattens its parameters in the order in which `_header` reads them."""
    single = [parameter.python(parameter.name) for parameter in parameters if not parameter.is_array]
    lines = [
        f"_keys = [{', '.join(key for keys, _ in single for key in keys)}]",
        f"_arguments = [{', '.join(argument for _, arguments in single for argument in arguments)}]",
    ]
    for parameter in parameters:
        if parameter.is_array:
            lines += [f"_arguments.append(len({parameter.name}))", f"for _item in {parameter.name}:"]
            targets = zip(("_keys", "_arguments"), parameter.python("_item"), strict=True)
            lines += [f"    {target} += ({', '.join(words)},)" for target, words in targets if words]
    lines.append(f"return _convert(await _redis.{send})")
    names = ", ".join(parameter.name for parameter in parameters)
    return "\n    ".join([f"async def {name}(_redis, /, *, {names}):", *lines])


def _check(function: str, parameters: list[_Parameter], code: str) -> None:
    """Redis itself refuses a variable that was never declared, but it reads a missing field as `nil`."""
    if re.search(r"\b(KEYS|ARGV)\b", code):
        raise TypeError(f"The script of {function} must read its inputs by name")
    for parameter in parameters:
        if not re.search(rf"(?<![\w'])(?<!\w\.){parameter.name}\b", code):
            raise TypeError(f"The script of {function} does not use {parameter.name}")
        if parameter.fields:
            variable = parameter.kind.__name__.lower() if parameter.is_array else parameter.name
            used = set(re.findall(rf"(?<![\w.]){variable}\.(\w+)", code))
            # A lone struct may be shared by several scripts, each of which needs only a part of it.
            unused = parameter.fields.keys() - used if parameter.is_array else set()
            if drifted := used - parameter.fields.keys() | unused:
                raise TypeError(f"The script of {function} and {variable} disagree on {', '.join(sorted(drifted))}")


def _converter(kind: Any) -> Callable[[Any], Any]:
    origin, members = get_origin(kind), get_args(kind)
    if kind is None:
        return lambda _: None
    if kind in (int, bool, bytes):
        return cast(Callable[[Any], Any], kind)
    if kind is str or origin is Literal:
        return bytes.decode
    if origin is list:
        item = _converter(members[0])
        return lambda reply: reply and list(map(item, reply))
    if origin is UnionType and members[1:] == (NoneType,):
        present = _converter(members[0])
        return lambda reply: None if reply is None else present(reply)
    if kind is Any:
        return lambda reply: reply
    parts = [_converter(each) for each in inspect.get_annotations(kind).values()]
    return lambda reply: kind(*[convert(item) for convert, item in zip(parts, reply, strict=False)])
