"""Memories that the first release stored, from its recorded store."""

import json

import msgspec
import pytest

from tests.harness.api import Api
from tests.harness.memory import Scope
from tests.harness.servers import Node, wait_until
from tests.store.formats import make
from thoughtline.memory.trace import Trace, current_version


@pytest.fixture
def notes(own_redis):
    fixture = json.loads((make.FOLDER / "1-plain.json").read_text())
    make.restore(own_redis, fixture["commands"])
    with Node(own_redis.url, **make.SETTINGS["plain"]) as node, Api(node.url, fixture["key"]) as api:
        yield Scope(api, "notes")


def test_old_memories_get_todays_terms_and_nothing_new_is_put_where_an_old_node_looks(own_redis, notes):
    with own_redis.client() as client:
        (records,), (traces,) = (client.keys(f"*:{part}:*") for part in ("memories", "traces"))

        def versions():
            return {msgspec.msgpack.decode(each[1:], type=Trace).version for each in client.hvals(traces)}

        assert versions() == {0}
        (report,) = notes.call("recall", tags=["worry"])["memories"]
        wait_until(lambda: versions() == {current_version()}, "the new traces")

        (fact,) = notes.ids("indexes")
        assert notes.remember("indexes speed up reads", type="semantic") == fact
        notes.remember("Something new.")
        assert client.hkeys(records) == [report["memory_id"].encode()]

        notes.remember("The report takes a minute now.", replaces=report["memory_id"])
        assert not client.exists(records, traces)
    assert len(notes.listed()) == 3
