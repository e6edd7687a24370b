-- Brings sessions from format 1 to format 2, each at one stroke, and only if it is still as the worker read it.
-- The new version makes a node of format 1 read the head again, which it then cannot decode.
for _, conversion in ipairs(conversions) do
  local id, session = conversion.id, conversion.session
  local found = redis.pcall('HMGET', session, 'version', 'audience')
  if not found[2] and (found[1] or '') == conversion.expected then
    local written = whole(now_us)
    for _, list in ipairs({prefix .. 'active', prefix .. 'completed'}) do
      written = redis.call('ZSCORE', list, id) or written
      redis.call('ZREM', list, id) -- First, since a full Redis lets a script go on writing once it has begun.
    end
    -- A damaged session is only listed, so that it can be found and deleted.
    if conversion.head ~= '' then
      local expires = whole(tonumber(redis.call('ZSCORE', prefix .. 'deadlines', id)) or 0)
      redis.call('HSET', session, 'version', version, 'head', conversion.head, 'audience', 'shared', 'owner', '',
                 'written', written, 'expires', expires)
      redis.call('PERSIST', prefix .. 'receipts:' .. id)
    end
    relist(id, conversion.lists)
    note_written(written, id)
  elseif found[2] then
    redis.call('ZREM', prefix .. 'active', id)
    redis.call('ZREM', prefix .. 'completed', id)
  end
end
redis.call('PERSIST', prefix .. 'feed')
