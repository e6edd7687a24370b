-- Sets a field that is derived from a session and lives in its hash, if the field still holds `old`.
-- The head is not touched, so this cannot race the agent. `lines` are the events of a reviewer's findings.
local found = redis.call('HMGET', session, 'audience', 'owner', 'name', 'written', field)
local current = found[5] or ''
if not found[1] then
  return 'gone'
elseif current == value then
  finish()
  return 'kept' -- This very write, sent again after its reply was lost.
elseif current ~= old then
  return 'stale'
elseif #value > #old and stored + #value - #old > quota then
  return 'quota'
end
redis.call('HSET', session, field, value)
redis.call('HINCRBY', session, 'bytes', #value - #old)
charge(found[2], #value - #old)
if #lines > 0 then
  local lists = redis.call('HGET', listed, id)
  if not string.find(lists, HAS_FINDINGS) then
    relist(id, lists .. HAS_FINDINGS)
    note_written(found[4], id)
  end
  local name = found[3] and redis.call('HGET', prefix .. 'names', found[3]) == id and found[3] or ''
  for index, line in ipairs(lines) do
    events[index] = line .. found[1] .. ' ' .. name
  end
end
finish()
return 'kept'
