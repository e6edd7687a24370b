-- Claims an Idempotency-Key for a while. Returns {'claimed'}, {'busy'}, {'quota'} or {'answered', answer}.
local found = redis.call('HMGET', receipt, 'claimant', 'answer')
if found[2] then
  -- Writes that change nothing, so that a WAIT after this covers the answer, even on a full Redis.
  redis.call('HDEL', receipt, 'claimant')
  redis.call('HSET', receipt, 'claimant', claimant)
  return {'answered', found[2]}
end
if found[1] and found[1] ~= claimant then
  -- A claim that was made before the clock was set back would otherwise outlast its holder by hours.
  if redis.call('PTTL', receipt) > lease_ms then
    redis.call('PEXPIRE', receipt, lease_ms)
  end
  return {'busy'}
end
if not found[1] and quota and (tonumber(redis.call('HGET', state, 'bytes')) or 0) > quota then
  return {'quota'}
end
-- First, since a full Redis lets a script go on writing once it has begun. A deletion needs its claim then too.
redis.call('DEL', receipt)
redis.call('HSET', receipt, 'claimant', claimant)
redis.call('PEXPIRE', receipt, lease_ms)
return {'claimed'}
