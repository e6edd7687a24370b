-- Stages some of a session's thoughts, rewritten. With `last`, then puts the staged stream instead of the old.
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

-- The compare: the session must still hold the very write that the staged stream ends with.
local ours, theirs = redis.call('XRANGE', staged, step, step)[1], redis.call('XRANGE', thoughts, step, step)[1]
if not (ours and theirs and ours[2][2] == theirs[2][2] and redis.call('EXISTS', session) == 1) then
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
redis.call('HINCRBY', session, 'bytes', grown)
charge(redis.call('HGET', session, 'owner'), grown)
finish()
return 'swapped'
