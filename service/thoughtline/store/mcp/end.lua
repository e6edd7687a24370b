-- Deletes what is kept of an MCP connection, and notes that it has ended. Only the latest `most` endings are kept.
redis.call('DEL', connection.state, connection.holder, connection.answers, connection.posted)
discharge(STATE .. connection.id)
discharge(ANSWERS .. connection.id)
redis.call('ZADD', connection.ended, now, connection.id)
redis.call('PERSIST', connection.ended)
redis.call('ZREMRANGEBYRANK', connection.ended, 0, -most - 1)
redis.call('ZREMRANGEBYSCORE', connection.ended, '-inf', now - 30 * DAY)
announce()
