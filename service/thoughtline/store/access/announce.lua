-- Adds a change to the capped log, and tells the workers that listen.
redis.call('LPUSH', changes, change)
redis.call('LTRIM', changes, 0, kept - 1)
redis.call(publish, changes, '')
