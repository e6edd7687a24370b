-- Sets a field of an MCP connection's state. Returns 0 if it watches too much already.
local watched = redis.call('HLEN', state) - redis.call('HEXISTS', state, 'client')
if field ~= 'client' and watched >= most and redis.call('HEXISTS', state, field) == 0 then
  return 0
end
redis.call('HSET', state, field, value)
redis.call('EXPIRE', state, seconds)
return 1
