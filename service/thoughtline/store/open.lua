-- Returns the store's format and secret, and sets them if Redis has none.
local found = redis.call('HMGET', store, 'format', 'secret')
format, secret = found[1] or tostring(format), found[2] or secret
-- Even if it changes nothing, so that a WAIT after this covers them.
redis.call('HSET', store, 'format', format, 'secret', secret)
return {format, secret}
