-- Answers are kept for a day. They have no time to live, since a Redis may evict such keys; the sweep removes them.
local RECEIPT_BYTES = 400

-- Keeps an answer, and returns its cost. `id` is the session that it is about, if any, and the caller charges that
-- session's owner. Otherwise `person` is charged.
local function keep(receipt, answer, person, id)
  local cost = #answer + RECEIPT_BYTES
  redis.call('HSET', receipt, 'answer', answer, 'cost', cost, 'person', person, 'session', id or '')
  redis.call('PERSIST', receipt)
  redis.call('ZADD', prefix .. 'answers', whole(now_ms + DAY_MS), receipt)
  if id then
    redis.call('SADD', prefix .. 'receipts:' .. id, receipt)
  end
  return cost
end
