-- A stream is built under a staging key, which expires unless it is put in place.
local STAGED_SECONDS = 3600

-- Adds a step unless it is there, as it is when a call is sent again.
local function stage(staged, step, version, entry)
  if redis.call('XLEN', staged) == step - 1 then
    redis.call('XADD', staged, step, 'v', version, 'e', entry)
  end
end

local function put_in_place(staged, key)
  if redis.call('EXISTS', staged) == 1 then
    redis.call('UNLINK', key) -- RENAME would free it on the spot, and hold Redis up.
    redis.call('RENAME', staged, key)
    redis.call('PERSIST', key)
  end
end
