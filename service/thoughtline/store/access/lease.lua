-- Leases up to `wanted` requests from a fixed-window rate limit, whose window opens with its first request.
-- Returns how many were granted, and the milliseconds until the window ends.
local left_ms = redis.call('PTTL', counter)
local used = 0
-- More than a whole window is left only if Redis's clock has been set back. Then a new window opens too.
if left_ms > 0 and left_ms <= window_ms then
  used = tonumber(redis.call('GET', counter)) or 0
else
  left_ms = window_ms
end
local granted = math.max(0, math.min(wanted, limit - used))
if granted > 0 then
  -- A full Redis refuses this, and must still be read and deleted from.
  redis.pcall('SET', counter, string.format('%d', used + granted), 'PX', left_ms)
end
return {granted, left_ms}
