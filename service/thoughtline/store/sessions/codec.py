"""The stored form of heads and entries: MessagePack arrays, sealed."""

from collections.abc import Sequence
from typing import Any

import msgspec

from thoughtline.reasoning.finding import Finding
from thoughtline.store import schema
from thoughtline.store.vault import Vault
from thoughtline.thinking.head import Head
from thoughtline.thinking.thought import Entry


def _default_of(field: msgspec.structs.FieldInfo) -> Any:
    if field.default_factory is msgspec.NODEFAULT:
        return field.default
    return msgspec.field(default_factory=field.default_factory)


# An entry is an object in JSON and an array in the store. This twin has its fields, and reads the array.
_EntryArray: Any = msgspec.defstruct(
    "EntryArray",
    [(field.name, field.type, _default_of(field)) for field in msgspec.structs.fields(Entry)],
    array_like=True,
    gc=False,
)

_pack = msgspec.msgpack.Encoder().encode
_unpack_head = msgspec.msgpack.Decoder(Head).decode
_unpack_review = msgspec.msgpack.Decoder(tuple[Finding, ...]).decode
_unpack_entry = msgspec.msgpack.Decoder(_EntryArray).decode


def seal_head(vault: Vault, head: Head, key: str) -> bytes:
    return vault.seal(_pack(head), key)


def seal_entry(vault: Vault, entry: Entry, key: str) -> bytes:
    return vault.seal(_pack(msgspec.structs.astuple(entry)), key)


def index_fields(head: Head, entry: Entry) -> tuple[str, str]:
    """The fields of the branch index that point to `head`'s latest entry; empty if it needs none."""
    if entry.step <= head.straight:
        return "", ""
    branch = head.latest
    return schema.by_number(branch, entry.thought_number), schema.by_position(branch, head.branches[branch].length)


def open_head(vault: Vault, sealed: bytes, key: str) -> Head:
    return vault.decode(_unpack_head, sealed, key)


def open_entry(vault: Vault, sealed: bytes, key: str) -> Entry:
    return Entry(*msgspec.structs.astuple(vault.decode(_unpack_entry, sealed, key)))


def open_review(vault: Vault, sealed: bytes | None, key: str) -> tuple[Finding, ...]:
    return vault.decode(_unpack_review, sealed, key) if sealed else ()


def seal_review(vault: Vault, findings: Sequence[Finding], key: str) -> bytes:
    return vault.seal(_pack(findings), key)


def with_review(entry: Entry, reviewed: Sequence[Finding]) -> Entry:
    entry.findings += [finding for finding in reviewed if finding.step == entry.step]
    return entry
