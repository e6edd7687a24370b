-- Stores memories, each only if its fact is still as the worker saw it: unknown, or held as the record `expected`.
-- Returns an outcome for each.
local limits = {episodic = episodic_limit, semantic = semantic_limit}

local function remember(id, kind, fact, arrival, expected, record, trace)
  local holder = redis.call('HGET', scope, 'fact:' .. fact) or id
  local current = redis.call('HGET', memories, holder) or ''
  if current == record then
    return {'stored'} -- This very write, sent again after its reply was lost.
  end
  if current ~= expected then
    return {'known', holder, current}
  end
  local is_new, opens = current == '', redis.call('EXISTS', scope) == 0
  if is_new and number(scope, kind) >= limits[kind] then
    return {'full'}
  end
  local indexed = #trace - redis.call('HSTRLEN', traces, id)
  local bytes = indexed + #record - #current + (is_new and MEMORY_COST or 0) + (opens and SCOPE_COST or 0)
  if is_new and number(scope, 'indexed') + indexed > index_limit then
    return {'index'}
  end
  if bytes > 0 and number(state, 'bytes') + bytes > quota then
    return {'quota'}
  end

  redis.call('HSET', memories, id, record)
  redis.call('HSET', traces, id, trace)
  if is_new then
    redis.call('HSET', scope, 'name', name, 'fact:' .. fact, id, 'memory:' .. id, kind .. ' ' .. fact)
    redis.call('HINCRBY', scope, kind, 1)
    redis.call('ZADD', order, arrival, id)
  end
  charge(bytes, indexed)
  record_change(id)
  return {'stored'}
end

local outcomes = {}
for index, offer in ipairs(offers) do
  outcomes[index] = remember(offer.id, offer.kind, offer.fact, offer.arrival, offer.expected, offer.record, offer.trace)
end
-- WAIT only covers what this connection wrote, and a repeated write must wait too.
redis.call('HINCRBY', state, 'bytes', 0)
return outcomes
