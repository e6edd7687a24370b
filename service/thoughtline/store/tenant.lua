-- Comes first in each script that changes a tenant's sessions or receipts: its clock, its quota and its feed.
-- schema.py describes the keys that the scripts make from `prefix`.
local DAY_MS = 86400000

local time = redis.call('TIME')
local now_us = time[1] * 1000000 + time[2]
local now_ms, stamp = math.floor(now_us / 1000), string.format('%x', now_us)

local prefix, state, listed, recent, stored, tip, owned, events

-- Makes a tenant the one that all the functions act on. A script that serves several calls `finish` before the next.
local function enter(its_prefix)
  prefix, owned, events = its_prefix, {}, {}
  state, listed, recent = prefix .. 'state', prefix .. 'listed', prefix .. 'recent'
  local found = redis.call('HMGET', state, 'bytes', 'tip')
  stored, tip = tonumber(found[1]) or 0, found[2] or '0-0'
end

enter(tenant.prefix)

-- Redis may write a large round number with an exponent, which it then cannot read as a whole number.
local function whole(number)
  return string.format('%d', number)
end

-- Counts bytes against the quota, or with a negative number frees them. `owner` is a person's digest, if any.
local function charge(owner, bytes)
  stored = stored + bytes
  if owner and owner ~= '' then
    owned[owner] = (owned[owner] or 0) + bytes
  end
end

-- Stores the charges, and adds `events` to the feed as one record (see feed/events.py), which is cut to `backlog`.
-- It always writes, since WAIT covers only what its own connection wrote, and a repeated write must wait too.
local function finish(backlog)
  for owner, bytes in pairs(owned) do
    redis.call('HINCRBY', state, 'owned', whole(bytes))
    if redis.call('HINCRBY', state, 'owned:' .. owner, whole(bytes)) == 0 then
      redis.call('HDEL', state, 'owned:' .. owner)
    end
  end
  if #events == 0 then
    return redis.call('HSET', state, 'bytes', whole(stored))
  end
  local feed = prefix .. 'feed'
  local position = tonumber(string.match(tip, '^%d+')) + #events
  local record = tip .. '\n' .. stamp .. '\n' .. table.concat(events, '\n')
  local id = whole(position)
  redis.call('HSET', state, 'bytes', whole(stored), 'tip', id .. '-' .. stamp)
  -- The sessions are already changed, so nothing may fail now. A reader that misses a record is told to read again.
  redis.pcall('XADD', feed, 'MINID', '~', whole(math.max(position - (backlog or position), 0)), id, 'r', record)
  redis.pcall(tenant.publish, feed, record)
end
