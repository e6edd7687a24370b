-- As HMGET, but stops once it has read ARGV[1] bytes.
local room, values = tonumber(ARGV[1]), {}
for at = 2, #ARGV do
  local value = redis.call('HGET', KEYS[1], ARGV[at]) or ''
  values[at - 1], room = value, room - #value
  if room <= 0 then
    break
  end
end
return values
