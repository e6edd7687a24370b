"""A Lua script and its typed function cannot drift apart unnoticed."""

import runpy

import pytest

from thoughtline.settings import Settings
from thoughtline.store.redis.client import RedisClient

MODULE = """
from collections.abc import Sequence
from typing import NamedTuple
from msgspec import Struct
from thoughtline.store.redis.scripts import Key, script

class Item(Struct):
    key: Key
    count: int

class Total(NamedTuple):
    name: str
    total: int
    note: str = "left out"

@script("total.lua")
async def total(redis, *, items: Sequence[Item], name: str, twice: bool, start: int | None) -> Total: ...
"""
LUA = """
local sum = start or 100
for _, item in ipairs(items) do
  sum = sum + redis.call('INCRBY', item.key, item.count)
end
return {name, twice and 2 * sum or sum}
"""


def load(folder, lua):
    (folder / "total.lua").write_text(lua)
    (folder / "total.py").write_text(MODULE)
    return runpy.run_path(str(folder / "total.py"))


async def test_a_script_reads_its_inputs_by_name_and_its_reply_is_typed(own_redis, tmp_path):
    module, client = load(tmp_path, LUA), RedisClient(Settings(redis_url=own_redis.url))
    items = [module["Item"]("{a}1", 3), module["Item"]("{a}2", 4)]
    assert await module["total"](client, items=items, name="é", twice=True, start=1) == ("é", 16, "left out")
    assert (await module["total"](client, items=items, name="", twice=False, start=None)).total == 114
    await client.disconnect()


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("item.count", "item.amount", "disagree on amount, count"),
        ("start or 100", "100 -- start", "does not use start"),
        ("{name,", "{ARGV[1], name,", "must read its inputs by name"),
    ],
)
def test_a_script_that_has_drifted_from_its_function_fails_at_import(tmp_path, old, new, complaint):
    with pytest.raises(TypeError, match=complaint):
        load(tmp_path, LUA.replace(old, new))
