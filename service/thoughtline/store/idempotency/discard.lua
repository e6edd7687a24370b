-- Removes receipts, and frees what they were charged.
for _, receipt in ipairs(receipts) do
  local found = redis.pcall('HMGET', receipt, 'cost', 'person', 'session')
  redis.call('UNLINK', receipt) -- First, since a full Redis lets a script go on writing once it has begun.
  redis.call('ZREM', prefix .. 'answers', receipt)
  local cost, id = tonumber(found[1]), found[3]
  if cost and id == '' then
    charge(found[2], -cost)
  elseif cost and redis.call('SREM', prefix .. 'receipts:' .. id, receipt) == 1 then
    local session = prefix .. 'session:' .. id
    if type(redis.pcall('HINCRBY', session, 'bytes', -cost)) == 'number' then
      charge(redis.call('HGET', session, 'owner'), -cost)
    end
  end
end
finish()
