-- Replaces an event of a trail, unless it has been dropped since the caller read it.
local micros = redis.call('ZSCORE', trail, old)
if micros then
  redis.call('ZREM', trail, old)
  redis.call('ZADD', trail, micros, new)
end
