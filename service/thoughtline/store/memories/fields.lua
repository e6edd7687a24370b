-- As HMGET, but stops once it has read `room` bytes.
local values = {}
for index, field in ipairs(fields) do
  values[index] = redis.call('HGET', hash, field) or ''
  room = room - #values[index]
  if room <= 0 then
    break
  end
end
return values
