-- Removes sessions with all that belongs to them, and returns how many.
-- One that was written in the last `idle_ms` stays. With `expired_by`, so does one whose own deadline is later than that
-- time. So raising the time to live saves old sessions too, and a node with a shorter one harms only what it wrote.
local deadlines, names = prefix .. 'deadlines', prefix .. 'names'
local unconverted = {prefix .. 'active', prefix .. 'completed'}

-- Whether a session is to stay. If the sweep asks, its deadline moves to match.
local function stays(id, written_us, expires)
  written_us = written_us or redis.call('ZSCORE', unconverted[1], id) or redis.call('ZSCORE', unconverted[2], id)
  local due = written_us and math.ceil(written_us / 1000) + idle_ms or 0
  if not expired_by then
    return idle_ms > 0 and due > now_ms
  end
  if idle_ms == 0 or expires == '0' then
    redis.call('ZREM', deadlines, id)
    if expires then
      redis.call('HSET', prefix .. 'session:' .. id, 'expires', 0)
    end
    return true
  end
  due = math.max(due, tonumber(expires) or 0)
  if due <= math.min(expired_by, now_ms) then
    return false
  end
  redis.call('ZREM', deadlines, id) -- First, since a full Redis lets a script go on writing once it has begun.
  redis.call('ZADD', deadlines, whole(due), id)
  return true
end

local function remove(id)
  local session, receipts = prefix .. 'session:' .. id, prefix .. 'receipts:' .. id
  -- A damaged session must be removable too.
  local found = redis.pcall('HMGET', session, 'bytes', 'name', 'owner', 'written', 'expires')
  if stays(id, found[4], found[5]) then
    return
  end
  local kept, lists = redis.pcall('SMEMBERS', receipts), redis.call('HGET', listed, id)
  local existed = redis.call('UNLINK', session, prefix .. 'thoughts:' .. id, receipts) > 0
  for first = 1, #kept, 1000 do
    local last = math.min(first + 999, #kept)
    redis.call('UNLINK', unpack(kept, first, last))
    redis.call('ZREM', prefix .. 'answers', unpack(kept, first, last))
  end
  leave(id, lists)
  redis.call('HDEL', listed, id)
  for _, key in ipairs({recent, deadlines, unpack(unconverted)}) do
    redis.call('ZREM', key, id)
  end
  local name = found[2] and redis.call('HGET', names, found[2]) == id and found[2]
  if name then
    redis.call('HDEL', names, name)
  end
  if existed then
    charge(found[3], 0 - (tonumber(found[1]) or 0))
    local kind, audience = expired_by and 'sessionExpired' or 'sessionDeleted', string.match(lists or 'shared', '%S+')
    events[#events + 1] = string.format('%s %s 0 0 0  0 0 0 %s %s', kind, id, audience, name or '')
  end
end

for _, id in ipairs(ids) do
  remove(id)
end
if #events > 0 then
  finish()
end
return #events
