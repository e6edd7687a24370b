-- Leaves an answer for the stream of an HTTP+SSE connection, once however often it is sent. Returns 0 if it has no room.
local KEY_BYTES, REMEMBERED = 768, 512

if redis.call('LPOS', connection.posted, answer_id) then
  return 1
end
if used(ANSWERS) >= room then
  return 0
end
redis.call('XADD', connection.answers, '*', 'a', answer)
local count = redis.call('LPUSH', connection.posted, answer_id)
redis.call('LTRIM', connection.posted, 0, REMEMBERED - 1)
redis.call('EXPIRE', connection.answers, seconds)
redis.call('EXPIRE', connection.posted, seconds)
charge(ANSWERS, #answer + (count == 1 and KEY_BYTES or 0) + (count <= REMEMBERED and #answer_id or 0), seconds)
announce()
return 1
