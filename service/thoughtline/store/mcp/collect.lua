-- Gives one stream of an MCP connection what the connection watches, and the answers that follow `after`.
-- An answer is deleted only once a stream has said that it sent it, so a lost reply from this script loses nothing.
-- Returns nil if the connection has ended, else whether it has state, and those two.
if redis.call('ZSCORE', connection.ended, connection.id) then
  return nil
end
local fields = redis.call('HGETALL', connection.state)
if not relays and #fields == 0 then
  return {0, {}, {}}
end
local held_by = redis.call('GET', connection.holder)
local by_another = held_by and held_by ~= stream
if by_another and not claim then
  return {1, {}, {}}
end
if renews or held_by ~= stream then
  redis.call('SET', connection.holder, stream, 'EX', HALF_HOUR)
  prolong_state(0)
end
if by_another then
  announce()
end

local answers, bytes = {}, 0
local is_known = relays and #redis.call('XRANGE', connection.answers, after, after) == 1
for _, row in ipairs(is_known and redis.call('XRANGE', connection.answers, '-', after) or {}) do
  redis.call('XDEL', connection.answers, row[1])
  add(ANSWERS .. connection.id, 0 - #row[2][2])
end
for _, row in ipairs(relays and redis.call('XRANGE', connection.answers, '-', '+', 'COUNT', 32) or {}) do
  if bytes < most_bytes then
    answers[#answers + 1] = {row[1], row[2][2]}
    bytes = bytes + #row[2][2]
  end
end
return {1, fields, answers}
