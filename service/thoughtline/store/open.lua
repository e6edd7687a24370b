-- Returns the store's format and secret. It sets them if Redis has none, and raises an older format to ours.
local found = redis.call('HMGET', store, 'format', 'secret')
local is_older = string.match(found[1] or '0', '^%d+$') and tonumber(found[1] or '0') < format
format, secret = is_older and tostring(format) or found[1], found[2] or secret
-- Even if it changes nothing, so that a WAIT after this covers them.
redis.call('HSET', store, 'format', format, 'secret', secret)
return {format, secret}
