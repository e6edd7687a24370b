-- Comes first in each script that changes a shelf.
local CHANGES_KEPT = 2000
-- What Redis spends on a memory and on a shelf besides their values.
local MEMORY_COST, SHELF_COST = 600, 2000

local function number(key, field)
  return tonumber(redis.call('HGET', key, field)) or 0
end

local function count(shelf)
  return number(shelf.scope, 'episodic') + number(shelf.scope, 'semantic')
end

-- What a person keeps privately is counted apart too, so that the usage which others see can leave it out.
local function charge_tenant(shelf, bytes)
  local amount = string.format('%d', bytes)
  redis.call('HINCRBY', shelf.state, 'bytes', amount)
  if shelf.holder ~= '' and shelf.holder ~= 'shared' then
    redis.call('HINCRBY', shelf.state, 'owned', amount)
    if redis.call('HINCRBY', shelf.state, 'owned:' .. shelf.holder, amount) == 0 then
      redis.call('HDEL', shelf.state, 'owned:' .. shelf.holder)
    end
  end
end

local function charge(shelf, bytes, indexed)
  charge_tenant(shelf, bytes)
  redis.call('HINCRBY', shelf.scope, 'bytes', string.format('%d', bytes))
  redis.call('HINCRBY', shelf.scope, 'indexed', string.format('%d', indexed))
end

local function record_change(shelf, id)
  local time = redis.call('TIME')
  local now_us = string.format('%d', time[1] * 1000000 + time[2])
  redis.call('XADD', shelf.changes, 'MAXLEN', '~', CHANGES_KEPT, '*', id, now_us)
  redis.call('ZADD', shelf.scopes, now_us, shelf.scope_digest)
end

-- The deletion comes first. A Redis that is out of memory accepts that, and then lets the script's other writes pass.
local function erase(shelf)
  local bytes = number(shelf.scope, 'bytes')
  redis.call('UNLINK', shelf.scope, shelf.memories, shelf.traces, shelf.order, shelf.changes)
  redis.call('ZREM', shelf.scopes, shelf.scope_digest)
  if redis.call('EXISTS', shelf.scopes) == 0 then
    redis.call('SREM', shelf.holders, shelf.holder)
  end
  charge_tenant(shelf, 0 - bytes)
end
