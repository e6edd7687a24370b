-- Applies a batch of writes, each only if its session is still as the worker saw it. The rules are all in Python.
-- Each tenant's writes stand together. Returns the version and reason of each write that was rejected.

-- The feed is not charged. It is cut instead, so that its events of about 200 bytes take a tenth of the quota.
local QUOTA_BYTES_AN_EVENT, MIN_BACKLOG = 2000, 100

local deadline = tonumber(expires)
local answer_of, filing_of, written = {}, {}, {}
for _, answer in ipairs(answers) do
  answer_of[answer.version] = answer
end
for _, refiling in ipairs(refilings) do
  filing_of[refiling.version] = refiling
end

-- Damage to one session fails its write alone. Anything else, such as a full Redis, strikes before the first write.
local function is_damage(reply)
  if type(reply) ~= 'table' or not reply.err then
    return false
  end
  if not (string.find(reply.err, '^WRONGTYPE') or string.find(reply.err, 'The ID specified')) then
    error(reply)
  end
  return true
end

local function has_written(write, thoughts)
  local entry = write.entry ~= '' and redis.pcall('XRANGE', thoughts, write.step, write.step)[1]
  return entry and entry[2][2] == write.version
end

local function apply(write, answer, refiling)
  local id, name, expected = write.id, write.name, write.expected
  local session, thoughts = prefix .. 'session:' .. id, prefix .. 'thoughts:' .. id
  local found = redis.pcall('HMGET', session, 'version', 'window', 'requests', 'bytes', 'owner', 'expires')
  if is_damage(found) then
    return {'damaged'}
  end
  local current = found[1] or ''
  if current ~= expected and (current == write.version or has_written(write, thoughts)) then
    return -- This very write, sent again after its reply was lost.
  end
  if answer and redis.call('HEXISTS', answer.receipt, 'answer') == 1 then
    return {'answered'}
  end
  local holder = name ~= '' and (redis.call('HGET', prefix .. 'names', name) or '')
  if write.named ~= '*' and holder ~= write.named or current == '' and expected ~= '' then
    return {'moved'}
  end
  if current ~= expected then
    return {'stale'}
  end
  local window, requests = throttle(found[2], found[3], write.rate_limit, now_ms)
  if not requests then
    return {'throttled', window - now_ms}
  end
  local cost = write.cost
  if cost > 0 and stored + cost > write.quota then
    return {'quota'}
  end

  if write.entry ~= '' and is_damage(redis.pcall('XADD', thoughts, write.step, 'v', write.version, 'e', write.entry)) then
    return {'damaged'}
  end
  if answer then
    cost = cost + keep(answer.receipt, answer.sealed, answer.person, id)
  end
  local bytes = whole((tonumber(found[4]) or 0) + cost)
  charge(refiling and refiling.owner or found[5], cost)
  if write.head == '' then
    redis.call('HSET', session, 'window', window, 'requests', requests, 'bytes', bytes)
    return
  end
  -- Each write of a batch gets a microsecond of its own, since a list's cursor is such a time.
  local written_at = whole(now_us + #written / 2)
  written[#written + 1], written[#written + 2] = written_at, id
  redis.call('HSET', session, 'version', write.version, 'head', write.head, 'window', window, 'requests', requests,
             'bytes', bytes, 'written', written_at, 'expires', expires)
  if write.by_number ~= '' then
    redis.call('HSET', session, write.by_number, write.step, write.by_position, write.step)
  end
  if refiling then
    redis.call('HSET', session, 'owner', refiling.owner, 'audience', refiling.audience)
    relist(id, refiling.lists)
  end
  -- A later deadline can wait until the sweep comes to the earlier one.
  local before = tonumber(found[6]) or 0
  if deadline > 0 and (before == 0 or deadline < before) then
    redis.call('ZADD', prefix .. 'deadlines', expires, id)
  end
  if holder and expected == '' then
    redis.call('HSET', prefix .. 'names', name, id)
    redis.call('HSET', session, 'name', name)
    holder = id
  end
  for line in string.gmatch(write.events, '[^\n]+') do
    events[#events + 1] = holder == id and line .. name or line
  end
end

local rejected, must_wait = {}, false
for index, write in ipairs(writes) do
  if write.prefix ~= prefix then
    enter(write.prefix)
  end
  local rejection = apply(write, answer_of[write.version], filing_of[write.version])
  if rejection then
    rejected[#rejected + 1] = {write.version, unpack(rejection)}
  end
  must_wait = must_wait or not rejection or rejection[1] == 'answered'
  if must_wait and (index == #writes or writes[index + 1].prefix ~= prefix) then
    if #written > 0 then
      note_written(unpack(written))
    end
    finish(math.min(backlog, MIN_BACKLOG + math.floor(write.quota / QUOTA_BYTES_AN_EVENT)))
    written, must_wait = {}, false
  end
end
return rejected
