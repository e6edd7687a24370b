-- Sets a field of an MCP connection's state. Returns 0 if it watches too much already.
local state = KEYS[1]
local field, value, most, seconds = ARGV[1], ARGV[2], tonumber(ARGV[3]), ARGV[4]

local watched = redis.call('HLEN', state) - redis.call('HEXISTS', state, 'client')
if field ~= 'client' and watched >= most and redis.call('HEXISTS', state, field) == 0 then
  return 0
end
redis.call('HSET', state, field, value)
redis.call('EXPIRE', state, seconds)
return 1
