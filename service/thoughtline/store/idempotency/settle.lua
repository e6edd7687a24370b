-- Ends a claim: keeps its answer, or with none frees the key for another try. Returns 1 if it has an answer already.
local receipt, answered, receipts = KEYS[1], KEYS[2], KEYS[3]
local claimant, answer = ARGV[1], ARGV[2]
local RECEIPT_BYTES = 300

local found = redis.call('HMGET', receipt, 'claimant', 'answer')
if found[2] then
  return 1
elseif answer ~= '' then
  redis.call('HDEL', receipt, 'claimant') -- First, as in claim.lua.
  keep(receipt, receipts, answer)
  redis.call('INCRBY', answered, #answer + RECEIPT_BYTES)
  redis.call('EXPIRE', answered, 86400, 'NX')
elseif found[1] == claimant then
  redis.call('DEL', receipt)
end
