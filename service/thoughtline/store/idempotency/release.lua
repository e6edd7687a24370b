-- Frees an Idempotency-Key for another try, unless it has an answer or another claimant by now.
local found = redis.call('HMGET', receipt, 'claimant', 'answer')
if found[1] == claimant and not found[2] then
  redis.call('DEL', receipt)
end
