-- Gives one stream of an MCP connection what the connection watches, and its waiting answers.
-- Returns nil if the connection has ended, else whether it has state, whether this stream took over, and those two.
if redis.call('ZSCORE', ended, id) then
  return nil
end
if not relays and redis.call('EXISTS', state) == 0 then
  return {0, 0, {}, {}}
end
local held_by = redis.call('GET', holder)
local by_another = held_by and held_by ~= stream
if by_another and not claim then
  return {1, 0, {}, {}}
end
redis.call('EXPIRE', state, state_seconds)
redis.call('SET', holder, stream, 'EX', hold_seconds)
local letters = redis.call('LRANGE', mail, 0, -1)
redis.call('DEL', mail)
return {1, by_another and 1 or 0, redis.call('HGETALL', state), letters}
