-- What the scripts of an MCP connection share: announcing a change, and counting the bytes that a tenant's connections
-- use. Their keys expire by themselves, so each charge is stored with its expiry, and `used` drops the expired ones.
local STATE, ANSWERS = 's', 'a'
local DAY, HALF_HOUR = 86400, 1800
local now = tonumber(redis.call('TIME')[1])

local function announce()
  redis.pcall(connection.publish, connection.channel, connection.id)
end

local function size_of(entry)
  return tonumber(redis.call('HGET', connection.sizes, entry)) or 0
end

-- An entry's first letter is its kind, under which the tenant's total is kept.
local function add(entry, bytes)
  for _, name in ipairs({entry, entry:sub(1, 1)}) do
    if redis.call('HINCRBY', connection.sizes, name, bytes) <= 0 then
      redis.call('HDEL', connection.sizes, name)
    end
  end
end

local function discharge(entry)
  if redis.call('ZREM', connection.lapses, entry) == 1 then
    add(entry, 0 - size_of(entry))
  end
end

-- The bytes of one kind that the tenant has.
local function used(kind)
  for _, entry in ipairs(redis.call('ZRANGEBYSCORE', connection.lapses, '-inf', now - 1, 'LIMIT', 0, 500)) do
    discharge(entry)
  end
  return size_of(kind)
end

local function charge(kind, bytes, seconds)
  add(kind .. connection.id, bytes)
  redis.call('ZADD', connection.lapses, now + seconds, kind .. connection.id)
  redis.call('EXPIRE', connection.sizes, DAY)
  redis.call('EXPIRE', connection.lapses, DAY)
end

local function watched()
  return redis.call('HLEN', connection.state) - redis.call('HEXISTS', connection.state, 'client')
end

-- Subscriptions wait a day for a stream. A client's name alone need only outlast a reconnection.
local function prolong_state(bytes)
  local seconds = watched() > 0 and DAY or HALF_HOUR
  if redis.call('EXPIRE', connection.state, seconds) == 1 then
    charge(STATE, bytes, seconds)
  else
    discharge(STATE .. connection.id)
  end
end
