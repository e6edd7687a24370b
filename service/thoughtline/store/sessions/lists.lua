-- Keeps each session in the lists that lists.py names for it.
--
-- A session is in about eight lists, and moving it up in all of them would double the cost of an append. So a write
-- only notes its time in `recent`. The lists catch up in one batch when that has grown, and before any is read.
local MAX_RECENT = 512
local HAS_FINDINGS = ' findings'

local function catch_up()
  local written = redis.call('ZRANGE', recent, 0, -1, 'WITHSCORES')
  if #written == 0 then
    return
  end
  redis.call('DEL', recent) -- First, since a full Redis lets a script go on writing once it has begun.
  local ids, rows_of = {}, {}
  for at = 1, #written, 2 do
    ids[#ids + 1] = written[at]
  end
  for index, names in ipairs(redis.call('HMGET', listed, unpack(ids))) do
    for name in string.gmatch(names or '', '%S+') do
      local rows = rows_of[name] or {}
      rows[#rows + 1], rows[#rows + 2], rows_of[name] = written[2 * index], ids[index], rows
    end
  end
  for name, rows in pairs(rows_of) do
    if redis.call('ZADD', prefix .. 'list:' .. name, unpack(rows)) > 0 and string.find(name, '/') then
      redis.call('SADD', prefix .. 'session-scopes', name)
    end
  end
end

-- Takes scores and ids in turn, as ZADD does.
local function note_written(...)
  if redis.call('ZADD', recent, ...) > 0 and redis.call('ZCARD', recent) > MAX_RECENT then
    catch_up()
  end
end

local function leave(id, names)
  for name in string.gmatch(names or '', '%S+') do
    local list = prefix .. 'list:' .. name
    redis.call('ZREM', list, id)
    if string.find(name, '/') and redis.call('EXISTS', list) == 0 then
      redis.call('SREM', prefix .. 'session-scopes', name)
    end
  end
end

-- Gives a session other lists. The caller must then note it as written, which puts it in them.
local function relist(id, names)
  local before = redis.call('HGET', listed, id)
  -- The head does not know of a reviewer's findings.
  if before and string.find(before, HAS_FINDINGS) and not string.find(names, HAS_FINDINGS) then
    names = names .. HAS_FINDINGS
  end
  leave(id, before)
  redis.call('HSET', listed, id, names)
end
