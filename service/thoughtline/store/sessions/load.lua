-- Reads a session's version, head and name. With a limit above 0, counts the request against it.
-- Returns nil for no session, and only the milliseconds to wait for a request past the limit.
local found = redis.call('HMGET', session, 'version', 'head', 'name', 'window', 'requests')
if not found[1] then
  return nil
end
if limit > 0 then
  local time = redis.call('TIME')
  local now_ms = time[1] * 1000 + math.floor(time[2] / 1000)
  local window, requests = throttle(found[4], found[5], limit, now_ms)
  if not requests then
    return {window - now_ms}
  end
  -- A full Redis refuses this, and must still be readable.
  redis.pcall('HSET', session, 'window', window, 'requests', requests)
end
return {0, found[1], found[2] or '', found[3] or ''}
