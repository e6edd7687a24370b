-- Leaves an answer for the stream of an HTTP+SSE connection. Returns 0 if too many wait already.
if redis.call('LLEN', mail) >= most then
  return 0
end
redis.call('RPUSH', mail, answer)
redis.call('EXPIRE', mail, seconds)
return 1
