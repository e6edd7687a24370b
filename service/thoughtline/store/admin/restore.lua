-- Stages parts of imported sessions. A part with a head is its session's last, and makes the session appear whole.
-- Returns an outcome for each part, up to the first that fails.
-- `done` counts the steps of the parts before this one.
local function restore(part, done)
  local session, thoughts, staged_session, staged_thoughts = part.session, part.thoughts, part.staged_session, part.staged_thoughts
  local id, head, status, name, cost, before = part.id, part.head, part.status, part.name, part.cost, part.before
  local found = redis.call('HMGET', session, 'version', 'head')
  if found[1] then
    redis.call('UNLINK', staged_session, staged_thoughts)
    return found[1] == version and {'added'} or {'there', found[2] or ''}
  end
  if (tonumber(redis.call('HGET', state, 'bytes')) or 0) + cost > quota then
    return {'quota'}
  end
  if redis.call('XLEN', staged_thoughts) < before then
    return {'lost'}
  end
  for index = 1, part.steps do
    local step = steps[done + index]
    local entry, by_number, by_position = step.entry, step.by_number, step.by_position
    stage(staged_thoughts, before + index, version, entry)
    if by_number ~= '' then
      redis.call('HSET', staged_session, by_number, before + index, by_position, before + index)
    end
  end
  if head == '' then
    redis.call('EXPIRE', staged_session, STAGED_SECONDS)
    redis.call('EXPIRE', staged_thoughts, STAGED_SECONDS)
    return {'staged'}
  end

  redis.call('HSET', staged_session, 'version', version, 'head', head, 'bytes', cost)
  if name ~= '' and redis.call('HSETNX', names, name, id) == 1 then
    redis.call('HSET', staged_session, 'name', name)
  end
  put_in_place(staged_session, session)
  put_in_place(staged_thoughts, thoughts)
  now_us = now_us + 1 -- So that the list keeps the order of the file.
  redis.call('ZADD', status == 'completed' and completed or active, now_us, id)
  if ttl_ms > 0 then
    redis.call('ZADD', deadlines, string.format('%d', now_ms + ttl_ms), id)
  end
  redis.call('HINCRBY', state, 'bytes', string.format('%d', cost))
  return {'added'}
end

local outcomes, done = {}, 0
for _, part in ipairs(parts) do
  local outcome = restore(part, done)
  outcomes[#outcomes + 1] = outcome
  if outcome[1] == 'quota' or outcome[1] == 'lost' then
    break
  end
  done = done + part.steps
end
return outcomes
