-- Runs one command on each key, and returns the replies. `words` has, for each, a count, the name and the arguments.
local replies, at = {}, 1
for index, key in ipairs(keys) do
  local last = at + tonumber(words[at])
  replies[index] = redis.call(words[at + 1], key, unpack(words, at + 2, last))
  at = last + 1
end
return replies
