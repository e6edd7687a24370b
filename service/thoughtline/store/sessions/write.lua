-- Applies a batch of writes, each only if its session is still as the worker saw it. The rules are all in Python.
-- Returns the index and outcome of each write that was refused.
local stored = tonumber(redis.call('HGET', state, 'bytes')) or 0
local added, confirmed = 0, false
local events, written = {}, {active = {}, completed = {}}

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

local function wrote(thoughts, step, version)
  local entry = step > 0 and redis.pcall('XRANGE', thoughts, step, step)[1]
  return entry and entry[2][2] == version
end

local function apply(order, write, answer)
  local session, thoughts, id, name = write.session, write.thoughts, write.id, write.name
  local expected, version, head, step, entry = write.expected, write.version, write.head, write.step, write.entry
  local found = redis.pcall('HMGET', session, 'version', 'window', 'requests', 'bytes')
  if is_damage(found) then
    return {'damaged'}
  end
  local current = found[1] or ''
  if current ~= expected and (current == version or wrote(thoughts, step, version)) then
    return -- This very write, sent again after its reply was lost.
  end
  if answer and redis.call('HEXISTS', answer.receipt, 'answer') == 1 then
    return {'answered'}
  end
  local holder = name ~= '' and (redis.call('HGET', names, name) or '')
  if write.named ~= '*' and holder ~= write.named or current == '' and expected ~= '' then
    return {'moved'}
  end
  if current ~= expected then
    return {'stale', 0, current, redis.call('HGET', session, 'head') or ''}
  end
  local window, requests = throttle(found[2], found[3], rate_limit, now_ms)
  if not requests then
    return {'throttled', window - now_ms}
  end
  local cost = (expected == '' and session_bytes or 0) + (entry ~= '' and #entry + entry_bytes or 0)
    + (answer and #answer.sealed + entry_bytes or 0)
  if stored + added + cost > quota and cost > 0 then
    return {'quota'}
  end

  if entry ~= '' and is_damage(redis.pcall('XADD', thoughts, step, 'v', version, 'e', entry)) then
    return {'damaged'}
  end
  local bytes = (tonumber(found[4]) or 0) + cost
  added = added + cost
  if head == '' then
    redis.call('HSET', session, 'window', window, 'requests', requests, 'bytes', bytes)
  else
    redis.call('HSET', session, 'version', version, 'head', head, 'window', window, 'requests', requests, 'bytes', bytes)
    written[write.status][id] = now_us + order
  end
  if write.by_number ~= '' then
    redis.call('HSET', session, write.by_number, step, write.by_position, step)
  end
  if holder and expected == '' then
    redis.call('HSET', names, name, id)
    redis.call('HSET', session, 'name', name)
    holder = id
  end
  if answer then
    keep(answer.receipt, answer.receipts, answer.sealed)
  end
  for line in string.gmatch(write.events, '[^\n]+') do
    events[#events + 1] = holder == id and line .. name or line
  end
end

-- Puts sessions at the top of their list, and starts their idle time afresh.
local function relist(times, list, other)
  local ids, scores, due = {}, {}, {}
  local deadline = string.format('%d', now_ms + ttl_ms)
  for id, time in pairs(times) do
    local at = 2 * #ids
    ids[#ids + 1], scores[at + 1], scores[at + 2], due[at + 1], due[at + 2] = id, time, id, deadline, id
  end
  if #ids == 0 then
    return
  end
  redis.call('ZADD', list, unpack(scores))
  redis.call('ZREM', other, unpack(ids))
  if ttl_ms == 0 then
    redis.call('ZREM', deadlines, unpack(ids))
  else
    redis.call('ZADD', deadlines, unpack(due))
  end
end

local refused, answer_of = {}, {}
for _, answer in ipairs(answers) do
  answer_of[answer.version] = answer
end
for index, write in ipairs(writes) do
  local order = index - 1
  local outcome = apply(order, write, answer_of[write.version])
  if outcome then
    refused[#refused + 1] = {order, unpack(outcome)}
  end
  confirmed = confirmed or not outcome or outcome[1] == 'answered'
end

relist(written.active, active, completed)
relist(written.completed, completed, active)
if confirmed then
  -- Even when it adds nothing: WAIT only covers what this connection wrote, and a repeated write must wait too.
  redis.call('HINCRBY', state, 'bytes', added)
end
announce(events)
return refused
