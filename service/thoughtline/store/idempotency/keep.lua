-- Keeps an answer in its receipt for a day. `receipts`, if given, is the set of the session that the answer is about.
local function keep(receipt, receipts, answer)
  redis.call('HSET', receipt, 'answer', answer)
  redis.call('EXPIRE', receipt, 86400)
  if receipts then
    redis.call('SADD', receipts, receipt)
    redis.call('EXPIRE', receipts, 86400)
  end
end
