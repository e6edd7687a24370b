-- Comes first in each script that changes a scope.
local state, scopes, scope = keys.state, keys.scopes, keys.scope
local memories, traces, order, changes = keys.memories, keys.traces, keys.order, keys.changes
local CHANGES_KEPT = 2000

local function number(key, field)
  return tonumber(redis.call('HGET', key, field)) or 0
end

local function charge(bytes, indexed)
  redis.call('HINCRBY', state, 'bytes', string.format('%d', bytes))
  redis.call('HINCRBY', scope, 'bytes', string.format('%d', bytes))
  redis.call('HINCRBY', scope, 'indexed', string.format('%d', indexed))
end

local function record_change(id)
  local time = redis.call('TIME')
  local now_us = string.format('%d', time[1] * 1000000 + time[2])
  redis.call('XADD', changes, 'MAXLEN', '~', CHANGES_KEPT, '*', id, now_us)
  redis.call('ZADD', scopes, now_us, digest)
end

-- What Redis spends on a memory and on a scope besides their values.
local MEMORY_COST, SCOPE_COST = 600, 2000
