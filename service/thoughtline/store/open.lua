-- Returns the store's format and secret, and sets them if Redis has none.
local store = KEYS[1]
local format, secret = ARGV[1], ARGV[2]

local found = redis.call('HMGET', store, 'format', 'secret')
format, secret = found[1] or format, found[2] or secret
-- Even if it changes nothing, so that a WAIT after this covers them.
redis.call('HSET', store, 'format', format, 'secret', secret)
return {format, secret}
