-- Sets a field of a hash if it still has the value that the caller read. Returns whether it did.
local place = KEYS[1]
local field, old, new = unpack(ARGV)

if redis.call('HGET', place, field) ~= old then
  return 0
end
redis.call('HSET', place, field, new)
return 1
