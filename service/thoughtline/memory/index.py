"""Traces as flat arrays.

A scope is small enough to scan: a pass over all its terms takes a fraction of a millisecond, and one over all its
vectors a few. So there are no posting lists to keep up, and the index knows its exact size. It holds no text.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from thoughtline.memory.trace import Trace, current_version

if TYPE_CHECKING:
    from thoughtline.memory.embedder import Embedder

Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]
Rows = NDArray[np.intp]

_COPIED = {
    "episodic": "?",
    "importance": "f4",
    "timestamp": "i8",
    "fresh_at": "i8",
    "arrival": "i8",
    "opener": "u4",
    "labelled": "?",
    "asks": "f4",
    "dated": "?",
    "revises": "?",
    "numbered": "?",
}
_DERIVED = {"length": "f4", "term_total": "i4", "language": "u1", "passages": "u1", "outdated": "?"}
TRAITS = _COPIED | _DERIVED
"""The columns that have one value for each row."""

_BYTES_OF_A_ROW = 176  # Its id, that id's places in a list and a dict, and where its terms and vectors end.
_BYTES_OF_AN_INDEX = 8192
_BLOCK = 1024
_SAMPLED_TERMS, _BUCKETS = 2**15, 2**16


class _Column:
    """An array that grows at its end."""

    def __init__(self, dtype: DTypeLike, *width: int) -> None:
        self.room = self.values = np.empty((0, *width), dtype)

    def extend(self, more: NDArray[Any] | list[Any]) -> None:
        used, needed = len(self.values), len(self.values) + len(more)
        if needed > len(self.room):
            self.room = np.empty((needed + needed // 4, *self.room.shape[1:]), self.room.dtype)
            self.room[:used] = self.values
        self.room[used:needed] = more
        self.values = self.room[:needed]

    def drop(self, dropped: Flags) -> None:
        """Moves only what lies behind the first dropped value, since it is mostly the latest rows that change."""
        if dropped.any():
            first = int(dropped.argmax())
            rest, self.values = self.values[first:][~dropped[first:]], self.values[:first]
            self.extend(rest)


class Index:
    """Holds the vectors of `model` only. A trace with any others, or of another version, counts as outdated."""

    def __init__(self, model: str | None = None, width: int = 0) -> None:
        self.model = model
        self.ids: list[str] = []
        self.languages: list[str] = []
        """The trait `language` is a place in this list."""
        self.has_outdated = False
        self._rows: dict[str, int] = {}
        self._width = width
        self._traits = {name: _Column(dtype) for name, dtype in TRAITS.items()}
        self._term_ends = self._vector_ends = np.zeros(0, np.intp)
        self._terms = _Column(np.uint32)
        self._counts = _Column(np.uint8)
        self._vectors = _Column(np.int8, width)
        self._scales = _Column(np.float32)
        """What makes each vector a unit vector."""
        self._weights = _Column(np.float32)
        """What makes the sum of a row's vectors a unit vector, in which each counts by the length of its passage."""

    @classmethod
    def for_model(cls, embedder: "Embedder | None") -> "Index":
        return cls(embedder.fingerprint, embedder.width) if embedder else cls()

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, trait: str) -> NDArray[Any]:
        return self._traits[trait].values

    @property
    def size(self) -> int:
        """The bytes that it takes."""
        columns = (*self._traits.values(), self._terms, self._counts, self._vectors, self._scales, self._weights)
        return _BYTES_OF_AN_INDEX + _BYTES_OF_A_ROW * len(self) + sum(column.room.nbytes for column in columns)

    def is_outdated(self, trace: Trace) -> bool:
        return trace.version != current_version() or (self.model is not None and trace.model != self.model)

    def update(self, traces: Sequence[Trace], forgotten: Collection[str] = ()) -> None:
        """Adds or replaces `traces`, and drops the `forgotten`."""
        latest = {trace.id: trace for trace in traces}
        self._drop([self._rows.pop(id) for id in {*latest, *forgotten} if id in self._rows])
        added = list(latest.values())
        self._rows.update(zip(latest, range(len(self), len(self) + len(latest)), strict=True))
        self.ids += latest
        self.languages += {trace.language for trace in added}.difference(self.languages)
        passages = [len(trace.vectors) // self._width if trace.model == self.model else 0 for trace in added]
        values: dict[str, list[Any]] = {name: [getattr(trace, name) for trace in added] for name in _COPIED} | {
            "length": [sum(trace.counts) for trace in added],
            "term_total": [len(trace.counts) for trace in added],
            "language": [self.languages.index(trace.language) for trace in added],
            "passages": passages,
            "outdated": [self.is_outdated(trace) for trace in added],
        }
        for name, column in self._traits.items():
            column.extend(values[name])
        self._terms.extend(np.frombuffer(b"".join(trace.terms for trace in added), np.uint32))
        self._counts.extend(np.frombuffer(b"".join(trace.counts for trace in added), np.uint8))
        if embedded := [(trace, count) for trace, count in zip(added, passages, strict=True) if count]:
            self._add_vectors(embedded)
        self.has_outdated = bool(self["outdated"].any())
        self._term_ends, self._vector_ends = np.cumsum(self["term_total"]), np.cumsum(self["passages"], dtype=np.intp)

    def outdated(self, most: int) -> list[str]:
        """The latest of them, which cost least to replace."""
        return [self.ids[row] for row in np.flatnonzero(self["outdated"])[-most:]]

    def renew(self, ids: Sequence[str], fresh: Mapping[str, Trace]) -> None:
        """Gives those of `ids` that are still outdated their `fresh` trace. One that has none is lost, and goes."""
        due = [id for id in ids if id in self._rows and self["outdated"][self._rows[id]]]
        self.update([fresh[id] for id in due if id in fresh], due)

    def counts(self, codes: Sequence[int]) -> Floats:
        """How often each term occurs in each row: a line for each of `codes`, a column for each row."""
        counts = np.zeros((len(codes), len(self)), np.float32)
        for line, code in zip(counts, codes, strict=True):
            places = np.flatnonzero(self._terms.values == code)
            line[np.searchsorted(self._term_ends, places, side="right")] = self._counts.values[places]
        return counts

    def terms(self, row: int, most: int) -> list[int]:
        """The first terms of a row."""
        first = self._term_ends[row] - self["term_total"][row]
        return list(self._terms.values[first : first + min(most, self["term_total"][row])].tolist())

    def holders(self, codes: Sequence[int]) -> Floats:
        """About how many rows have each term. A sample is enough, and far quicker than a pass for each of them."""
        sample = self._terms.values[-_SAMPLED_TERMS:]
        held = np.bincount(sample % _BUCKETS, minlength=_BUCKETS)[np.array(codes, np.uint32) % _BUCKETS]
        return np.asarray(held * (len(self._terms.values) / max(len(sample), 1)), np.float32)

    def gist(self, row: int) -> Floats:
        """The unit vector of a row as a whole. It is zero for a row with no vectors."""
        own = slice(self._vector_ends[row] - self["passages"][row], self._vector_ends[row])
        return np.asarray(np.einsum("i,ij->j", self._weights.values[own], self._vectors.values[own]), np.float32)

    def similarity(self, vector: Floats) -> tuple[Floats, Floats]:
        """The cosines of `vector` with each row's closest passage, and with the row as a whole. None is below 0."""
        closest, whole = np.zeros((2, len(self)), np.float32)
        if not len(vectors := self._vectors.values):
            return closest, whole
        products, block = np.empty(len(vectors), np.float32), np.empty((_BLOCK, self._width), np.float32)
        # Unlike `@`, this makes no floating-point copy of all the vectors, and starts no threads.
        for first in range(0, len(vectors), _BLOCK):
            some = block[: len(vectors) - first]
            some[:] = vectors[first : first + _BLOCK]
            np.vecdot(some, vector, out=products[first : first + _BLOCK])
        owners = np.repeat(np.arange(len(self)), self["passages"])
        np.maximum.at(closest, owners, products * self._scales.values)
        np.add.at(whole, owners, products * self._weights.values)
        return closest, np.maximum(whole, 0)

    def _add_vectors(self, embedded: Sequence[tuple[Trace, int]]) -> None:
        vectors = np.frombuffer(b"".join(trace.vectors for trace, _ in embedded), np.int8).reshape(-1, self._width)
        scales = np.einsum("ij,ij->i", vectors, vectors, dtype=np.float32) ** -0.5
        shares = b"".join(trace.shares.ljust(count, b"\1")[:count] for trace, count in embedded)
        weights, counts = scales * np.frombuffer(shares, np.uint8), np.array([count for _, count in embedded])
        sums = np.add.reduceat(vectors * weights[:, None], np.cumsum(counts) - counts)
        self._vectors.extend(vectors)
        self._scales.extend(scales)
        self._weights.extend(weights / np.repeat(np.linalg.norm(sums, axis=1), counts))

    def _drop(self, rows: list[int]) -> None:
        if not rows:
            return
        dropped = np.zeros(len(self), bool)
        dropped[rows] = True
        terms, vectors = np.repeat(dropped, self["term_total"]), np.repeat(dropped, self["passages"])
        for column in self._traits.values():
            column.drop(dropped)
        for column in (self._terms, self._counts):
            column.drop(terms)
        for column in (self._vectors, self._scales, self._weights):
            column.drop(vectors)
        first = min(rows)
        self.ids[first:] = [id for id in self.ids[first:] if id in self._rows]
        self._rows.update(zip(self.ids[first:], range(first, len(self)), strict=True))
