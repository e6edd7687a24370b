-- Removes sessions with all that belongs to them, and returns how many.
-- One that was written in the last `idle_ms` (-1: ever) stays. With `postpone`, its deadline moves to match.
local events, freed = {}, 0

local function remove(session, thoughts, receipts, id, line)
  local written = tonumber(redis.call('ZSCORE', active, id) or redis.call('ZSCORE', completed, id))
  if written and idle_ms ~= 0 and (idle_ms < 0 or written > now_us - idle_ms * 1000) then
    if postpone and idle_ms < 0 then
      redis.call('ZREM', deadlines, id)
    elseif postpone then
      redis.call('ZADD', deadlines, 'GT', math.ceil(written / 1000) + idle_ms, id)
    end
    return
  end

  local found = redis.pcall('HMGET', session, 'bytes', 'name') -- A damaged session must be removable too.
  local kept = redis.call('SMEMBERS', receipts)
  -- First, since a full Redis lets a script go on writing once it has begun.
  local existed = redis.call('UNLINK', session, thoughts, receipts) > 0
  for first = 1, #kept, 1000 do
    -- Not declared, as only the set knows them. They share its hash tag.
    redis.call('UNLINK', unpack(kept, first, math.min(first + 999, #kept)))
  end
  redis.call('ZREM', active, id)
  redis.call('ZREM', completed, id)
  redis.call('ZREM', deadlines, id)
  if found[2] and redis.call('HGET', names, found[2]) == id then
    redis.call('HDEL', names, found[2])
    line = line .. found[2]
  end
  if existed then
    freed = freed + (tonumber(found[1]) or 0)
    events[#events + 1] = line
  end
end

for _, removal in ipairs(removals) do
  remove(removal.session, removal.thoughts, removal.receipts, removal.id, removal.event)
end
if #events > 0 then
  redis.call('HINCRBY', state, 'bytes', string.format('%d', 0 - freed))
end
announce(events)
return #events
