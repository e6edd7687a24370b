-- A session's rate limit, as a window of one minute that opens with its first request.
-- Returns the window's end and its count with this request, or no count if the request is one too many.
local function throttle(window, requests, limit, now_ms)
  window = tonumber(window) or 0
  -- A window that ends over a minute from now dates from before the clock was set back.
  if window <= now_ms or window > now_ms + 60000 then
    return now_ms + 60000, 1
  end
  requests = tonumber(requests) + 1
  return window, requests <= limit and requests
end
