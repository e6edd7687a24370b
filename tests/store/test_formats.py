"""Every store that an earlier version wrote must open whole."""

import json

import pytest

from tests.harness.api import Api
from tests.harness.servers import Node, Redis
from tests.store.formats import make
from thoughtline.store.feed.events import EventId
from thoughtline.store.schema import FORMAT


def within(then, now):
    """`now` without the fields that have been added since `then`."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {name: within(then[name], now[name]) for name in now if name in then}
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return [within(*pair) for pair in zip(then, now, strict=True)]
    return now


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
@pytest.mark.parametrize("name", make.SETTINGS)
def test_a_recorded_store_answers_as_it_did_and_takes_new_writes(version, name):
    fixture = json.loads((make.FOLDER / f"{version}-{name}.json").read_text())
    assert ("the report slow" in str(fixture["commands"])) is (name == "plain")
    with Redis() as redis:
        make.restore(redis, fixture["commands"])
        with redis.client() as client:
            # The sweep goes by the time of the recording for a while, and so leaves its events and answers alone.
            tip = EventId.parse(client.hget("tl:{acme}:state", "tip").decode())
            client.hsetnx("tl:store", "clock", tip.time_ms)
        with Node(redis.url, **make.SETTINGS[name]) as node, Api(node.url, fixture["key"]) as api:
            # Usage goes first, since a search stores what finds related sessions, and that is charged.
            for request, then in sorted(fixture["answers"], key=lambda each: each[0][1] != "/api/usage"):
                assert within(then, make.answer(api, *request)) == then
            with api.events("/api/mcp/sse", "0-0", include="thought") as feed:
                assert within(fixture["events"], feed.take(len(fixture["events"]))) == fixture["events"]
                added = api.add("report", "A later revision.", revisesThought=2)
                assert (added["branch"], "warnings" in added) == ("cache", False)
                assert next(feed)["step"] == added["thoughtHistoryLength"] == 7
            recalled = api.tool("recall", cue="report hour", context={"session_id": "notes"})["content"]["memories"]
            assert recalled[0]["content"] == "The report took an hour."
