"""A REST client with a short way to say what tests say most."""

import contextlib
import json
from collections.abc import Iterator
from typing import Any

import httpx2


class Events:
    """Reads server-sent events as `EventSource` does. `next` gives the JSON of the next one."""

    def __init__(self, response: httpx2.Response) -> None:
        self.response = response
        self.last_id: str | None = None
        self._lines = response.iter_lines()

    def __iter__(self) -> "Events":
        return self

    def __next__(self) -> Any:
        data = None
        for line in self._lines:
            field, _, value = line.partition(": ")
            if field == "id":
                self.last_id = value
            elif field == "data":
                data = value
            elif not line and data:
                return json.loads(data)
        raise StopIteration

    def take(self, count: int) -> list[Any]:
        return [next(self) for _ in range(count)]


class Api(httpx2.Client):
    def __init__(self, url: str, key: str | None = None, **options: Any) -> None:
        headers = {"authorization": f"Bearer {key}"} if key else {}
        super().__init__(base_url=url, headers=headers, timeout=30, verify=False, trust_env=False, **options)

    def start(self, thought: str = "Find the slow query.", **fields: Any) -> str:
        """Starts a session, and returns its id."""
        return ok(self.post("/api/sessions", json={"thought": thought, **fields}))["sessionId"]

    def add(self, session: str, thought: str, **fields: Any) -> Any:
        return ok(self.post(f"/api/sessions/{session}/thoughts", json={"thought": thought, **fields}))

    def tool(self, name: str, /, **arguments: Any) -> Any:
        return ok(self.post(f"/api/tools/{name}", json=arguments))

    def summary(self, session: str) -> Any:
        return ok(self.get(f"/api/sessions/{session}"))

    def thoughts(self, session: str, **query: Any) -> list[Any]:
        """Of all pages."""
        page = ok(self.get(f"/api/sessions/{session}/thoughts", params=query))
        rest = self.thoughts(session, **query | {"cursor": page["nextCursor"]}) if "nextCursor" in page else []
        return page["thoughts"] + rest

    @contextlib.contextmanager
    def events(self, path: str, last_id: str | None = None, **query: Any) -> Iterator[Events]:
        with self.stream("GET", path, params=query, headers={"last-event-id": last_id} if last_id else {}) as response:
            assert response.status_code == 200, response.read()
            yield Events(response)


def ok(response: httpx2.Response) -> Any:
    assert response.status_code == 200, f"{response.status_code}: {response.text}"
    return response.json()
