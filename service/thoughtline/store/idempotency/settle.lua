-- Ends a claim by keeping its answer. Returns false if the key has an answer already.
-- `session_receipts` is empty, or holds the set of the session that the answer is about.
local RECEIPT_BYTES = 300

if redis.call('HEXISTS', receipt, 'answer') == 1 then
  return false
end
redis.call('HDEL', receipt, 'claimant') -- First, as in claim.lua.
keep(receipt, session_receipts[1], answer)
redis.call('INCRBY', answered, #answer + RECEIPT_BYTES)
redis.call('EXPIRE', answered, 86400, 'NX')
return true
