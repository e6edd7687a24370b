-- Applies a batch of writes, each only if its session is still as the worker saw it. The rules are all in Python.
-- Returns the index and outcome of each write that was refused. See `Write` in store/sessions/writer.py.
local ttl_ms, rate_limit = tonumber(ARGV[3]), tonumber(ARGV[4])
local quota, session_bytes, entry_bytes = tonumber(ARGV[5]), tonumber(ARGV[6]), tonumber(ARGV[7])
local FIRST_ARGUMENT, ARGUMENTS = 8, 13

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
  local entry = step ~= '0' and redis.pcall('XRANGE', thoughts, step, step)[1]
  return entry and entry[2][2] == version
end

local function write(order, session, thoughts, receipt, receipts,
                     id, expected, version, name, named, head, status, lines, step, entry, by_number, by_position, answer)
  local found = redis.pcall('HMGET', session, 'version', 'window', 'requests', 'bytes')
  if is_damage(found) then
    return {'damaged'}
  end
  local current = found[1] or ''
  if current ~= expected and (current == version or wrote(thoughts, step, version)) then
    return -- This very write, sent again after its reply was lost.
  end
  if receipt and redis.call('HEXISTS', receipt, 'answer') == 1 then
    return {'answered'}
  end
  local holder = name ~= '' and (redis.call('HGET', names, name) or '')
  if named ~= '*' and holder ~= named or current == '' and expected ~= '' then
    return {'moved'}
  end
  if current ~= expected then
    return {'stale', current, redis.call('HGET', session, 'head')}
  end
  local window, requests = throttle(found[2], found[3], rate_limit, now_ms)
  if not requests then
    return {'throttled', window - now_ms}
  end
  local cost = (expected == '' and session_bytes or 0) + (entry ~= '' and #entry + entry_bytes or 0)
    + (receipt and #answer + entry_bytes or 0)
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
    written[status][id] = now_us + order
  end
  if by_number ~= '' then
    redis.call('HSET', session, by_number, step, by_position, step)
  end
  if holder and expected == '' then
    redis.call('HSET', names, name, id)
    redis.call('HSET', session, 'name', name)
    holder = id
  end
  if receipt then
    keep(receipt, receipts, answer)
  end
  for line in string.gmatch(lines, '[^\n]+') do
    events[#events + 1] = holder == id and line .. name or line
  end
end

-- Puts sessions at the top of their list, and starts their idle time afresh.
local function relist(times, list, other)
  local ids, places, due = {}, {}, {}
  local deadline = string.format('%d', now_ms + ttl_ms)
  for id, time in pairs(times) do
    local at = 2 * #ids
    ids[#ids + 1], places[at + 1], places[at + 2], due[at + 1], due[at + 2] = id, time, id, deadline, id
  end
  if #ids == 0 then
    return
  end
  redis.call('ZADD', list, unpack(places))
  redis.call('ZREM', other, unpack(ids))
  if ttl_ms == 0 then
    redis.call('ZREM', deadlines, unpack(ids))
  else
    redis.call('ZADD', deadlines, unpack(due))
  end
end

local refused = {}
local key = CATALOG_KEYS + 1
for at = FIRST_ARGUMENT, #ARGV, ARGUMENTS do
  local order = (at - FIRST_ARGUMENT) / ARGUMENTS
  local has_receipt = ARGV[at + ARGUMENTS - 1] ~= ''
  local outcome = write(order, KEYS[key], KEYS[key + 1], has_receipt and KEYS[key + 2], has_receipt and KEYS[key + 3],
                        unpack(ARGV, at, at + ARGUMENTS - 1))
  key = key + (has_receipt and 4 or 2)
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
