-- Gives a redacted session its new head and lists, and drops what was derived from its old text.
-- Returns false if the session has been written to since the worker read it.
local found = redis.call('HMGET', session, 'version', 'owner', 'written')
if found[1] ~= expected then
  return found[1] == version
end
leave(id, redis.call('HGET', listed, id)) -- First, since a full Redis lets a script go on writing once it has begun.
redis.call('HSET', listed, id, lists)
note_written(found[3], id)
redis.call('HSET', session, 'version', version, 'head', head)
for _, field in ipairs(attachments) do
  local freed = 0 - redis.call('HSTRLEN', session, field)
  redis.call('HDEL', session, field)
  redis.call('HINCRBY', session, 'bytes', whole(freed))
  charge(found[2], freed)
end
finish()
return true
