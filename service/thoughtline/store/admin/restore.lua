-- Stages parts of imported sessions. A part with a head is its session's last, and makes the session appear whole.
-- Returns an outcome for each part, up to the first that fails.

-- `done` counts the steps of the parts before this one.
local function restore(part, done)
  local id, hash, stream = part.id, part.staged_session, part.staged_thoughts
  local found = redis.call('HMGET', part.session, 'version', 'head')
  if found[1] then
    redis.call('UNLINK', hash, stream)
    return found[1] == version and {'added'} or {'there', found[2] or ''}
  end
  if stored + part.cost > quota then
    return {'quota'}
  end
  if part.before > 0 and (redis.call('XLEN', stream) < part.before or redis.call('EXISTS', hash) == 0) then
    return {'lost'}
  end
  redis.call('HSET', hash, 'bytes', whole(part.cost))
  for index = 1, part.steps do
    local step, number = steps[done + index], part.before + index
    stage(stream, number, version, step.entry)
    if step.by_number ~= '' then
      redis.call('HSET', hash, step.by_number, number, step.by_position, number)
    end
  end
  if part.head == '' then
    redis.call('EXPIRE', hash, STAGED_SECONDS)
    redis.call('EXPIRE', stream, STAGED_SECONDS)
    return {'staged'}
  end

  -- Its idle time starts afresh, while its lists have it at the time of its last thought.
  redis.call('HSET', hash, 'version', version, 'head', part.head, 'owner', part.owner,
             'audience', string.match(part.lists, '%S+'), 'written', whole(now_us), 'expires', expires)
  if part.name ~= '' and redis.call('HSETNX', prefix .. 'names', part.name, id) == 1 then
    redis.call('HSET', hash, 'name', part.name)
  end
  put_in_place(hash, part.session)
  put_in_place(stream, part.thoughts)
  relist(id, part.lists)
  note_written(part.written, id)
  if expires ~= '0' then
    redis.call('ZADD', prefix .. 'deadlines', expires, id)
  end
  charge(part.owner, part.cost)
  return {'added'}
end

local outcomes, done = {}, 0
for index, part in ipairs(parts) do
  outcomes[index] = restore(part, done)
  if outcomes[index][1] == 'quota' or outcomes[index][1] == 'lost' then
    break
  end
  done = done + part.steps
end
finish()
return outcomes
