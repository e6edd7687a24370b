-- Lets go of an MCP connection, unless another of its streams has taken over.
if redis.call('GET', connection.holder) == stream then
  redis.call('DEL', connection.holder)
  announce()
end
