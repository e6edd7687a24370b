-- Returns the names of those commands that this user may not run. Each has spaces between its words.
local _ = shard -- This key only says which server to ask.
local denied = {}
for _, command in ipairs(commands) do
  local words = {}
  for word in string.gmatch(command, '%S+') do
    words[#words + 1] = word
  end
  if not redis.acl_check_cmd(unpack(words)) then
    denied[#denied + 1] = words[1]
  end
end
return denied
