-- Lets go of an MCP connection, unless another of its streams has taken over. Returns 1 if it did.
return redis.call('GET', holder) == stream and redis.call('DEL', holder) or 0
