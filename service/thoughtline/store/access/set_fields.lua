-- Sets fields of a hash, even on a full Redis. An empty value removes its field.
for _, field in ipairs(fields) do
  if field.value == '' then
    redis.call('HDEL', hash, field.name)
  else
    redis.call('HSET', hash, field.name, field.value)
  end
end
