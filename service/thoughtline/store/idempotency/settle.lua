-- Ends a claim by keeping its answer. Returns false if the key has an answer already.
if redis.call('HEXISTS', receipt, 'answer') == 1 then
  return false
end
redis.call('HDEL', receipt, 'claimant') -- First, since a full Redis lets a script go on writing once it has begun.
local session = prefix .. 'session:' .. session_id
if session_id ~= '' and redis.call('EXISTS', session) == 1 then
  local cost = keep(receipt, answer, person, session_id)
  redis.call('HINCRBY', session, 'bytes', cost)
  charge(redis.call('HGET', session, 'owner'), cost)
else
  charge(person, keep(receipt, answer, person))
end
if quotes then
  redis.call('HSET', receipt, 'quotes', 1)
end
finish()
return true
