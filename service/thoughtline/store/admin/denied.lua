-- Returns the names of those commands that this user may not run. Each argument is a command, with spaces between words.
local denied = {}
for _, command in ipairs(ARGV) do
  local words = {}
  for word in string.gmatch(command, '%S+') do
    words[#words + 1] = word
  end
  if not redis.acl_check_cmd(unpack(words)) then
    denied[#denied + 1] = words[1]
  end
end
return denied
