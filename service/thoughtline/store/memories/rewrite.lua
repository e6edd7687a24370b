-- Replaces values of a shelf by others that mean the same: a new trace, or under a new encryption key. A value that
-- has changed meanwhile stays, and so does one that would outgrow the quota. Returns how many were replaced.
local replaced = 0
for _, rewrite in ipairs(rewrites) do
  local field, old, new = rewrite.field, rewrite.old, rewrite.new
  local growth = hash == shelf.scope and 0 or #new - #old
  if redis.call('HGET', hash, field) == old and (growth <= 0 or number(shelf.state, 'bytes') + growth <= quota) then
    redis.call('HSET', hash, field, new)
    charge(shelf, growth, hash == shelf.traces and growth or 0)
    replaced = replaced + 1
  end
end
return replaced
