-- Looks for a memory on several shelves at one moment, so that one which is moving between them is not missed.
-- `field` is a lookup field of the shelf's `scope` hash. With none, `id` is a memory's own or an earlier one.
for place, lookup in ipairs(lookups) do
  local current = id
  if lookup.field ~= '' then
    current = redis.call('HGET', lookup.scope, lookup.field)
  elseif redis.call('HEXISTS', lookup.scope, 'memory:' .. id) == 0 then
    current = redis.call('HGET', lookup.scope, 'was:' .. id)
  end
  local about = current and redis.call('HGET', lookup.scope, 'memory:' .. current)
  if about then
    return {place, current, about, redis.call('HGET', lookup.memories, current) or ''}
  end
end
return false
