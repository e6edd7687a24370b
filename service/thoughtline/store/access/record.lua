-- Adds an event to a trail, and drops the oldest beyond the cap. Sending the same event again changes nothing.
redis.call('ZADD', trail, micros, event)
redis.call('ZREMRANGEBYRANK', trail, 0, -kept - 1)
