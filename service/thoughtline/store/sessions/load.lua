-- Reads a session, and with a limit above 0 counts the request against it. Returns nil if there is no session that
-- `viewer` may see, and only the milliseconds to wait for a request past the limit.
local found = redis.call('HMGET', session, 'version', 'head', 'name', 'audience', 'expires', 'review', 'window', 'requests')
local audience = found[4] or 'shared'
if not found[1] or not (viewer == 'all' or audience == 'shared' or audience == viewer) then
  return nil
end
if limit > 0 then
  local time = redis.call('TIME')
  local now_ms = time[1] * 1000 + math.floor(time[2] / 1000)
  local window, requests = throttle(found[7], found[8], limit, now_ms)
  if not requests then
    return {window - now_ms}
  end
  -- A full Redis refuses this, and must still be readable.
  redis.pcall('HSET', session, 'window', window, 'requests', requests)
end
return {0, found[1], found[2] or '', found[3] or '', found[4] or '', tonumber(found[5]) or 0, found[6] or ''}
