"""Holds the traces of a scope as flat arrays, for a search to scan.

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
Counts = NDArray[np.uint8]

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
_CLOSE_ROWS = 1000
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


class _Vectors:
    """Unit vectors in 8 bits."""

    def __init__(self, width: int) -> None:
        self.rounded = _Column(np.int8, width)
        self.scales = _Column(np.float32)

    def extend(self, rounded: NDArray[np.int8]) -> None:
        self.rounded.extend(rounded)
        self.scales.extend(np.maximum(np.einsum("ij,ij->i", rounded, rounded, dtype=np.float32), 1) ** -0.5)

    def cosines(self, vector: Floats, places: Rows | slice) -> Floats:
        # Unlike `@`, einsum makes no floating-point copy of the vectors, and starts no threads.
        return np.asarray(np.einsum("ij,j->i", self.rounded.values[places], vector) * self.scales.values[places])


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
        self._passages = _Vectors(width)
        self._gists = _Vectors(width)
        """For each row, the mean of its passages, in which each counts by its length."""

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
        columns: tuple[_Column, ...] = (*self._traits.values(), self._terms, self._counts)
        columns += (self._passages.rounded, self._passages.scales, self._gists.rounded, self._gists.scales)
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
        self._add_vectors(added, np.array(passages, np.intp))
        self.has_outdated = bool(self["outdated"].any())
        self._term_ends, self._vector_ends = np.cumsum(self["term_total"]), np.cumsum(self["passages"], dtype=np.intp)

    def outdated(self, most: int) -> list[str]:
        """The ids of up to `most` outdated rows. It takes the last ones, since those cost least to replace."""
        return [self.ids[row] for row in np.flatnonzero(self["outdated"])[-most:]]

    def renew(self, ids: Sequence[str], fresh: Mapping[str, Trace]) -> None:
        """Replaces those of `ids` that are still outdated by their `fresh` trace, and drops those that have none."""
        due = [id for id in ids if id in self._rows and self["outdated"][self._rows[id]]]
        self.update([fresh[id] for id in due if id in fresh], due)

    def counts(self, codes: Sequence[int]) -> Counts:
        """How often each term occurs in each row: a line for each of `codes`, a column for each row.

        One pass picks out the terms whose low 16 bits are those of a code, and only these are compared in full. With a
        pass for each code, a long cue took 40 ms among 10,000 sessions.
        """
        distinct, lines = np.unique(np.array(codes, np.uint32), return_inverse=True)
        is_wanted = np.zeros(_BUCKETS, bool)
        is_wanted[distinct.astype(np.uint16)] = True
        places = np.flatnonzero(is_wanted.take(self._terms.values.astype(np.uint16)))
        terms, amounts = self._terms.values[places], self._counts.values[places]
        rows = np.repeat(np.arange(len(self)), np.diff(np.searchsorted(places, self._term_ends), prepend=0))
        counts = np.zeros((len(distinct), len(self)), np.uint8)
        found = np.searchsorted(distinct[:-1], terms)
        is_exact = distinct[found] == terms
        counts[found[is_exact], rows[is_exact]] = amounts[is_exact]
        return counts[lines]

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
        return np.asarray(self._gists.rounded.values[row] * self._gists.scales.values[row], np.float32)

    def similarity(self, vector: Floats) -> Floats:
        """The cosine of `vector` with each row as a whole. Negative ones become 0."""
        return (
            np.maximum(self._gists.cosines(vector, slice(None)), 0) if self.model else np.zeros(len(self), np.float32)
        )

    def closest(self, vector: Floats, similarity: Floats) -> Floats:
        """The cosine of `vector` with each row's closest passage.

        A row that is far off as a whole has no close passage worth finding. Leaving those out saves half of the time
        of a recall among 15,000 memories.
        """
        rows = (
            np.argpartition(-similarity, _CLOSE_ROWS)[:_CLOSE_ROWS] if len(self) > _CLOSE_ROWS else np.arange(len(self))
        )
        closest, counts = similarity.copy(), self["passages"][rows].astype(np.intp)
        if counts.any():
            places = np.arange(counts.sum()) + np.repeat(self._vector_ends[rows] - np.cumsum(counts), counts)
            closest[rows] = 0
            np.maximum.at(closest, np.repeat(rows, counts), self._passages.cosines(vector, places))
        return closest

    def _add_vectors(self, traces: Sequence[Trace], counts: Rows) -> None:
        gists = np.zeros((len(traces), self._width), np.int8)
        if embedded := [(trace, count) for trace, count in zip(traces, counts.tolist(), strict=True) if count]:
            vectors = np.frombuffer(b"".join(trace.vectors for trace, _ in embedded), np.int8).reshape(-1, self._width)
            self._passages.extend(vectors)
            shares = b"".join(trace.shares.ljust(count, b"\1")[:count] for trace, count in embedded)
            weights = self._passages.scales.values[-len(vectors) :] * np.frombuffer(shares, np.uint8)
            sums = np.add.reduceat(vectors * weights[:, None], (np.cumsum(counts) - counts)[counts > 0])
            gists[counts > 0] = np.rint(sums * (127 / np.abs(sums).max(axis=1, keepdims=True)))
        self._gists.extend(gists)

    def _drop(self, rows: list[int]) -> None:
        if not rows:
            return
        dropped = np.zeros(len(self), bool)
        dropped[rows] = True
        terms, vectors = np.repeat(dropped, self["term_total"]), np.repeat(dropped, self["passages"])
        for column in (*self._traits.values(), self._gists.rounded, self._gists.scales):
            column.drop(dropped)
        for column in (self._terms, self._counts):
            column.drop(terms)
        for column in (self._passages.rounded, self._passages.scales):
            column.drop(vectors)
        first = min(rows)
        self.ids[first:] = [id for id in self.ids[first:] if id in self._rows]
        self._rows.update(zip(self.ids[first:], range(first, len(self)), strict=True))
