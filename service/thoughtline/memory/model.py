"""Loads the embedding model in the background, so that nothing else waits for a download or fails with it."""

import asyncio
import logging
import threading
import time
from concurrent.futures import Future
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from thoughtline.memory.embedder import Embedder

OFF = "off"
_RETRY_SECONDS = 300

log = logging.getLogger(__name__)


def unavailable(name: str) -> str | None:
    """Why recall works on words alone, where that is known without loading anything."""
    if name.lower() == OFF:
        return "THOUGHTLINE_EMBEDDING_MODEL is off"
    if not all(map(find_spec, ("onnxruntime", "tokenizers", "huggingface_hub"))):
        return "the extra thoughtline[embeddings] is not installed"
    return None


def load(name: str) -> "Embedder":
    """Blocks until the model has loaded, which may take a download."""
    from thoughtline.memory.embedder import Embedder

    return Embedder(name)


class Model:
    """Calls made in the first `patience` seconds of the first load wait for it. No later call waits."""

    def __init__(self, name: str, patience: float) -> None:
        self._name = name
        self._patience = patience
        self.loaded: Embedder | None = None
        self._first_load: asyncio.Future[None] | None = None
        self._patient_until = 0.0
        self._next_load = float("inf") if unavailable(name) else 0.0

    async def get(self) -> "Embedder | None":
        now = time.monotonic()
        if now >= self._next_load:
            self._next_load, ended = float("inf"), Future[None]()
            if self._first_load is None:
                self._first_load, self._patient_until = asyncio.wrap_future(ended), now + self._patience
            # A daemon, since a download must not hold up the end of the process.
            threading.Thread(target=self._load, args=[ended], name="model", daemon=True).start()
        if self._first_load and not self._first_load.done() and now < self._patient_until:
            await asyncio.wait([self._first_load], timeout=self._patient_until - now)
        return self.loaded

    def _load(self, ended: Future[None]) -> None:
        try:
            self.loaded = load(self._name)
        except Exception as error:
            log.warning("Recall works on words alone, since the model %s did not load: %s", self._name, error)
            self._next_load = time.monotonic() + _RETRY_SECONDS
        ended.set_result(None)
