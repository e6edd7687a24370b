-- Takes memories off shelves and puts others on, all or nothing. So a memory is changed, replaced or moved in one step,
-- and only if what it removes is still as the worker saw it, and what it adds is not there yet.
local limits = {episodic = episodic_limit, semantic = semantic_limit}
local state = shelves[1].state

local function answer(result)
  -- WAIT covers only what this connection wrote. This empty write makes a repeated call wait for the replicas too.
  redis.pcall('HINCRBY', state, 'bytes', 0)
  return result
end

-- Reads a `memory:ID` field: the memory's type, and the fields that lead to it. Format 1 has only the first two words.
local function lookups(id, about)
  local words = {}
  for word in string.gmatch(about, '%S+') do
    words[#words + 1] = word
  end
  local fields = {'memory:' .. id, 'fact:' .. words[2]}
  for index = 4, #words do
    fields[#fields + 1] = 'was:' .. words[index]
  end
  return words[1], fields
end

local is_repeated = #additions > 0
for _, addition in ipairs(additions) do
  is_repeated = is_repeated and redis.call('HGET', shelves[addition.place].memories, addition.id) == addition.record
end
if is_repeated and #removals == 0 then
  return answer('done')
end

-- First the checks, which add up what would change on each shelf.
local growth, freed, bytes = {}, {}, 0
for place = 1, #shelves do
  growth[place], freed[place] = {episodic = 0, semantic = 0, bytes = 0, indexed = 0}, {}
end

local function tally(place, kind, sign, record_bytes, trace_bytes)
  local grown, cost = growth[place], sign * (record_bytes + trace_bytes + MEMORY_COST)
  grown[kind], grown.bytes, grown.indexed = grown[kind] + sign, grown.bytes + cost, grown.indexed + sign * trace_bytes
  bytes = bytes + cost
end

for _, removal in ipairs(removals) do
  local shelf = shelves[removal.place]
  local about = redis.call('HGET', shelf.scope, 'memory:' .. removal.id)
  if not about or redis.sha1hex(redis.call('HGET', shelf.memories, removal.id) or '') ~= removal.seen then
    return answer(is_repeated and 'done' or 'conflict')
  end
  local kind, fields = lookups(removal.id, about)
  for _, field in ipairs(fields) do
    freed[removal.place][field] = true
  end
  local record_bytes = redis.call('HSTRLEN', shelf.memories, removal.id)
  tally(removal.place, kind, -1, record_bytes, redis.call('HSTRLEN', shelf.traces, removal.id))
end

for _, addition in ipairs(additions) do
  local shelf, grown = shelves[addition.place], growth[addition.place]
  local kind, fields = lookups(addition.id, addition.about)
  for _, field in ipairs({fields[1], fields[2]}) do
    if not freed[addition.place][field] and redis.call('HEXISTS', shelf.scope, field) == 1 then
      return answer('conflict')
    end
  end
  tally(addition.place, kind, 1, #addition.record, #addition.trace)
  if not grown.name and redis.call('EXISTS', shelf.scope) == 0 then
    grown.bytes, bytes = grown.bytes + SHELF_COST, bytes + SHELF_COST
  end
  grown.name = addition.scope_name
end

for place, shelf in ipairs(shelves) do
  local grown = growth[place]
  for kind, limit in pairs(limits) do
    if grown[kind] > 0 and number(shelf.scope, kind) + grown[kind] > limit then
      return kind
    end
  end
  if grown.episodic + grown.semantic > 0 and number(shelf.scope, 'indexed') + grown.indexed > index_limit then
    return 'index'
  end
end
if bytes > 0 and number(state, 'bytes') + bytes > quota then
  return 'quota'
end

-- Then the writes. A Redis that is out of memory refuses only a script's first write, and never a deletion. So a change
-- that adds bytes starts with a write that can be refused.
if bytes > 0 then
  redis.call('HINCRBY', state, 'bytes', 0)
end
for _, removal in ipairs(removals) do
  local shelf = shelves[removal.place]
  local _, fields = lookups(removal.id, redis.call('HGET', shelf.scope, 'memory:' .. removal.id))
  redis.call('HDEL', shelf.scope, unpack(fields))
  redis.call('HDEL', shelf.memories, removal.id)
  redis.call('HDEL', shelf.traces, removal.id)
  redis.call('ZREM', shelf.order, removal.id)
  record_change(shelf, removal.id)
end

for _, addition in ipairs(additions) do
  local shelf = shelves[addition.place]
  local _, fields = lookups(addition.id, addition.about)
  for index, field in ipairs(fields) do
    redis.call('HSET', shelf.scope, field, index == 1 and addition.about or addition.id)
  end
  redis.call('HSET', shelf.memories, addition.id, addition.record)
  redis.call('HSET', shelf.traces, addition.id, addition.trace)
  redis.call('ZADD', shelf.order, addition.arrival, addition.id)
  record_change(shelf, addition.id)
end

for place, shelf in ipairs(shelves) do
  local grown = growth[place]
  redis.call('HINCRBY', shelf.scope, 'episodic', grown.episodic)
  redis.call('HINCRBY', shelf.scope, 'semantic', grown.semantic)
  charge(shelf, grown.bytes, grown.indexed)
  if grown.name then
    redis.call('HSET', shelf.scope, 'name', grown.name)
    redis.call('SADD', shelf.holders, shelf.holder)
  elseif count(shelf) == 0 then
    erase(shelf)
  end
end
return 'done'
