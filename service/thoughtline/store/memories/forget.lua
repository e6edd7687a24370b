-- Removes one memory, or with no id the whole scope, and returns how many memories went.
-- Each path deletes first, since a full Redis lets a script go on writing once it has begun.
local held = number(scope, 'episodic') + number(scope, 'semantic')
local about = id ~= '' and redis.call('HGET', scope, 'memory:' .. id)
if held == 0 or (id ~= '' and not about) then
  return 0
end

if id == '' or held == 1 then
  local bytes = number(scope, 'bytes')
  redis.call('UNLINK', scope, memories, traces, order, changes)
  redis.call('ZREM', scopes, digest)
  redis.call('HINCRBY', state, 'bytes', string.format('%d', 0 - bytes))
  return held
end

local kind, fact = string.match(about, '(%S+) (%S+)')
local indexed = redis.call('HSTRLEN', traces, id)
local bytes = indexed + redis.call('HSTRLEN', memories, id) + MEMORY_COST
redis.call('HDEL', memories, id)
redis.call('HDEL', traces, id)
redis.call('HDEL', scope, 'fact:' .. fact, 'memory:' .. id)
redis.call('ZREM', order, id)
redis.call('HINCRBY', scope, kind, -1)
charge(0 - bytes, 0 - indexed)
record_change(id)
return 1
