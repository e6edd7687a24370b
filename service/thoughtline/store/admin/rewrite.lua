-- Stages some of a session's thoughts, rewritten. With `last`, the staged stream then replaces the old one.
-- Returns 'staged', 'swapped', 'behind' or 'lost'.
local MOST_BEHIND = 16

if redis.call('XLEN', staged) < before then
  return 'lost'
end
local step = before
for _, row in ipairs(rows) do
  step = step + 1
  stage(staged, step, row.version, row.entry)
end
redis.call('EXPIRE', staged, STAGED_SECONDS)
if not last then
  return 'staged'
end

-- The session must still hold the very write that the staged stream ends with. And no other rewrite may have finished
-- since this one began, or this one would bring back what that one has erased.
local is_current = (tonumber(redis.call('HGET', session, 'generation')) or 0) == generation
local ours, theirs = redis.call('XRANGE', staged, step, step)[1], redis.call('XRANGE', thoughts, step, step)[1]
if not (is_current and ours and theirs and ours[2][2] == theirs[2][2] and redis.call('EXISTS', session) == 1) then
  redis.call('UNLINK', staged)
  return 'lost'
end
if redis.call('XLEN', thoughts) > step + MOST_BEHIND then
  return 'behind'
end
-- Thoughts that have come since are taken over as they are, so that a busy session cannot put the swap off for ever.
for index, late in ipairs(redis.call('XRANGE', thoughts, step + 1, '+')) do
  stage(staged, step + index, late[2][2], late[2][4])
end
put_in_place(staged, thoughts)
redis.call('HSET', session, 'generation', generation + 1)
redis.call('HINCRBY', session, 'bytes', grown)
charge(redis.call('HGET', session, 'owner'), grown)
finish()
return 'swapped'
