"""Plays an agent's session into a running Thoughtline, a thought at a time. Watch it in the dashboard.

    python3 examples/slow_checkout.py [--url http://127.0.0.1:3000] [--key KEY] [--pause 1.5]

It needs only the standard library.
"""

import argparse
import json
import sys
import time
import urllib.error
import urllib.request
import webbrowser
from collections.abc import Iterator
from typing import Any

# The sum in the fifth thought is wrong. The service finds that, and the sixth corrects it.
THOUGHTS: list[tuple[str, dict[str, Any]]] = [
    (
        """Why did checkout go from 300 ms to 2 s after Tuesday's release?

What the traces and the diff tell me so far:
- Only **large carts** are slow. A cart of one or two items is as quick as before.
- The release added gift wrapping in `cart/pricing.py`, and upgraded the database driver.""",
        {"labels": {"ticket": "SHOP-412"}},
    ),
    (
        "Maybe the new driver has a smaller pool, and requests queue for a connection.",
        {"branchId": "connection-pool", "branchFromThought": 1},
    ),
    (
        """Perhaps gift wrapping loads its options once for each item. This loop is new:

```python
for item in cart.items:
    # One query, and two lazy loads.
    options = WrapOption.query.filter_by(size=item.size).all()
```""",
        {"branchId": "query-per-item", "branchFromThought": 1},
    ),
    (
        """Checked the pool at Wednesday's peak. Nothing waits, so that is ruled out.

| Driver | Pool size | In use | Waits |
|---|--:|--:|--:|
| 3.1, before | 20 | 5 | 0 |
| 3.2, now | 20 | 6 | 0 |""",
        {"branchId": "connection-pool"},
    ),
    ("A trace of a 24-item cart has 3 queries for each item, so 24 * 3 = 62 queries.", {"branchId": "query-per-item"}),
    (
        "Correction: 24 * 3 = 72 queries. At 24 ms each, that is 72 * 24 = 1728 ms, which is **the whole gap**.",
        {"branchId": "query-per-item", "revisesThought": 3},
    ),
    (
        """The key insight: all 72 read the same small table, so one query for the whole cart would do.

1. **A cache in each worker** is the quickest, but prices would lag behind an edit.
2. **One query for the cart**, grouped by `size` in Python, costs 24 ms and is always current.""",
        {},
    ),
    (
        """Therefore load the wrapping options **once per cart**:

- Replace the loop's query with one `WrapOption.size.in_(sizes)`, and load its relations eagerly.
- Cap checkout at 10 queries in CI, so that this cannot come back unseen.""",
        {"nextThoughtNeeded": False},
    ),
]
MEMORIES = [
    {"content": "Checkout was slow because gift wrapping ran 3 queries for each cart item.", "importance": 0.8},
    {"content": "The database pool has 20 connections, and peaks at about 6.", "type": "semantic"},
    {"content": "Checkout may run at most 10 queries. CI enforces the cap.", "type": "semantic", "importance": 0.9},
]


def post(url: str, key: str | None, body: dict[str, Any]) -> Any:
    headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {key}"} if key else {})
    with urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), headers)) as response:
        return json.load(response)


def play(url: str, key: str | None = None) -> Iterator[dict[str, Any]]:
    """Sends a thought for each result that is taken, and at the end remembers what was learnt."""
    path = "/api/sessions?scope=shop"
    for text, fields in THOUGHTS:
        result = post(url + path, key, {"thought": text, **fields})
        path = f"/api/sessions/{result['sessionId']}/thoughts"
        yield result
    for memory in MEMORIES:
        post(f"{url}/api/tools/remember?scope=shop", key, memory)


def main() -> None:
    parser = argparse.ArgumentParser(description="Play a session into a running Thoughtline.")
    parser.add_argument("--url", default="http://127.0.0.1:3000", type=lambda url: url.rstrip("/"))
    parser.add_argument("--key", help="an API key, if the service asks for one")
    parser.add_argument("--pause", type=float, default=1.5, help="seconds between thoughts")
    parser.add_argument("--open", action="store_true", help="open the session in a browser")
    options = parser.parse_args()
    try:
        for step, result in enumerate(play(options.url, options.key), 1):
            if step == 1:
                page = f"{options.url}/#/sessions/{result['sessionId']}"
                print(f"Watch it at {page}\n")
                if options.open:
                    webbrowser.open(page)
            print(f"{step}. [{result['branch']}] {result['processedThought'].splitlines()[0]}", flush=True)
            for finding in result.get("findings", ()):
                print(f"   ! {finding['message']}")
            time.sleep(options.pause)
    except urllib.error.HTTPError as error:
        sys.exit(f"The service refused: {error.read().decode()}")
    except urllib.error.URLError:
        sys.exit(f"Nothing answers at {options.url}. Start it with `make run`, or give --url http://HOST:PORT.")


if __name__ == "__main__":
    main()
