-- What must be known before a message of an HTTP+SSE connection is run: whether a stream holds the connection, whether
-- another answer has room to wait, and its client's name. No connection may take more than a quarter of the room.
local has_room = used(ANSWERS) < room
  and size_of(ANSWERS .. connection.id) < room / 4
  and redis.call('XLEN', connection.answers) < most
local is_held = redis.call('EXISTS', connection.holder)
if is_held == 0 then
  announce() -- If Redis has lost the hold of a stream that is still open, the stream takes it again.
end
return {is_held, has_room and 1 or 0, redis.call('HGET', connection.state, 'client')}
