-- Runs one command on each key, and returns the replies. ARGV has, for each, a count of words, the name and the arguments.
local replies, at = {}, 1
for index, key in ipairs(KEYS) do
  local last = at + tonumber(ARGV[at])
  replies[index] = redis.call(ARGV[at + 1], key, unpack(ARGV, at + 2, last))
  at = last + 1
end
return replies
