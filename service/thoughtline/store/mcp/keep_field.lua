-- Sets a field of an MCP connection's state, or with an empty value deletes it. Returns whose limit is reached, if any.
local FIELD_BYTES, KEY_BYTES = 96, 384

local function cost(length)
  return length > 0 and length + FIELD_BYTES or 0
end

local total = used(STATE)
local before = redis.call('HSTRLEN', connection.state, field)
local growth = cost(#value) - cost(before)
if value == '' then
  redis.call('HDEL', connection.state, field)
else
  if redis.call('EXISTS', connection.state) == 0 then
    growth = growth + KEY_BYTES
  end
  if before == 0 and field ~= 'client' and watched() >= most then
    return 'connection'
  elseif before == 0 and total + growth > room then
    return 'tenant'
  end
  redis.call('HSET', connection.state, field, value)
end
prolong_state(growth)
announce()
return 'kept'
