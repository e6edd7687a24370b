"""A bounded cache that costs a hit no more than a dict does."""

from typing import Generic, TypeVar

K = TypeVar("K")
V = TypeVar("V")


class Cache(Generic[K, V]):
    """Keeps two generations of entries. Once the new one fills half of `budget`, the old one is dropped.

    An LRU in Python would cost the append path several microseconds.
    """

    def __init__(self, budget: int) -> None:
        self._half = budget // 2
        self._spent = 0
        self._new: dict[K, V] = {}
        self._old: dict[K, V] = {}

    def get(self, key: K) -> V | None:
        return self._new.get(key) or self._old.get(key)

    def put(self, key: K, value: V, size: int) -> None:
        """An entry counts once in a generation, at the size that it had when it joined."""
        if key not in self._new:
            self._spent += size
            if self._spent > self._half:
                self._old, self._new, self._spent = self._new, {}, size
            self._old.pop(key, None)
        self._new[key] = value

    def drop(self, key: K) -> None:
        self._new.pop(key, None)
        self._old.pop(key, None)
