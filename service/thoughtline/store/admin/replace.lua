-- Sets a field of a hash if it still has the value that the caller read. Returns whether it did.
if redis.call('HGET', hash, field) ~= old then
  return 0
end
redis.call('HSET', hash, field, new)
return 1
