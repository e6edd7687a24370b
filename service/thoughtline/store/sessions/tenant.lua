-- Comes first in each script that changes sessions.
local state, feed, names = tenant.state, tenant.feed, tenant.names
local active, completed, deadlines = tenant.active, tenant.completed, tenant.deadlines

local time = redis.call('TIME')
local now_us = time[1] * 1000000 + time[2]
local now_ms = math.floor(now_us / 1000)
local DAY_MS = 86400000

-- Adds events to the feed as one record: the id before them, a stamp, then a line for each. See store/feed/events.py.
local function announce(events)
  if #events == 0 then
    return
  end
  local before = redis.call('HGET', state, 'tip') or '0-0'
  local position = tonumber(string.match(before, '^%d+')) + #events
  local stamp = string.format('%x', now_us)
  local record = before .. '\n' .. stamp .. '\n' .. table.concat(events, '\n')
  local oldest = string.format('%d', math.max(position - tenant.backlog, 0))
  redis.call('HSET', state, 'tip', string.format('%d-%s', position, stamp))
  -- The sessions are already changed, so nothing may fail now. A reader that misses a record is told to read again.
  redis.pcall('XADD', feed, 'MINID', '~', oldest, string.format('%d-0', position), 'r', record)
  redis.call('PEXPIRE', feed, DAY_MS)
  redis.pcall(tenant.publish, feed, record)
end
