-- Removes an API key. announce.lua follows in the same script, so no worker can miss the removal.
redis.call('HDEL', records, id)
