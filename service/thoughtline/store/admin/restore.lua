-- Stages parts of imported sessions. A part with a head is its session's last, and makes the session appear whole.
-- Returns an outcome for each part, up to the first that fails. See `_Part` in store/admin/importer.py.
local ttl_ms, quota, version = tonumber(ARGV[3]), tonumber(ARGV[4]), ARGV[5]
local FIRST_ARGUMENT, ARGUMENTS, STEP_ARGUMENTS = 6, 7, 3

local function restore(at, session, thoughts, staged_session, staged_thoughts)
  local id, head, status, name, cost, before, count = unpack(ARGV, at, at + ARGUMENTS - 1)
  local found = redis.call('HMGET', session, 'version', 'head')
  if found[1] then
    redis.call('UNLINK', staged_session, staged_thoughts)
    return found[1] == version and {'added'} or {'there', found[2] or ''}
  end
  if (tonumber(redis.call('HGET', state, 'bytes')) or 0) + cost > quota then
    return {'quota'}
  end
  if redis.call('XLEN', staged_thoughts) < tonumber(before) then
    return {'lost'}
  end
  for index = 1, count do
    local first = at + ARGUMENTS + (index - 1) * STEP_ARGUMENTS
    local entry, by_number, by_position = unpack(ARGV, first, first + STEP_ARGUMENTS - 1)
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
  redis.call('HINCRBY', state, 'bytes', cost)
  return {'added'}
end

local outcomes, at = {}, FIRST_ARGUMENT
for key = CATALOG_KEYS + 1, #KEYS, 4 do
  local outcome = restore(at, unpack(KEYS, key, key + 3))
  outcomes[#outcomes + 1] = outcome
  if outcome[1] == 'quota' or outcome[1] == 'lost' then
    break
  end
  at = at + ARGUMENTS + ARGV[at + ARGUMENTS - 1] * STEP_ARGUMENTS
end
return outcomes
