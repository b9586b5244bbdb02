-- Does, in order, what redsync's own commands would do to each of KEYS.
-- ARGV[1] is the ttl in milliseconds. The rest are triples: an action, a token, and the index of the last
-- of the consecutive keys that they apply to. Returns the index of each key that could not be acquired or extended.
local KEYS, call, ttl = KEYS, redis.call, ARGV[1]
local refused = {}

-- A key of another type is an error, which must not fail the other keys.
local function holds(key, token)
  return redis.pcall('GET', key) == token
end

local actions = {}

function actions.acquire(token, first, last)
  for i = first, last do
    -- An attempt that meets its own token is a replay.
    if not call('SET', KEYS[i], token, 'NX', 'PX', ttl) and not holds(KEYS[i], token) then
      refused[#refused + 1] = i - 1
    end
  end
end

function actions.extend(token, first, last)
  for i = first, last do
    if not holds(KEYS[i], token) or call('PEXPIRE', KEYS[i], ttl) == 0 then
      refused[#refused + 1] = i - 1
    end
  end
end

function actions.release(token, first, last)
  local holders, freed, count = call('MGET', unpack(KEYS, first, last)), {}, 0
  for i = first, last do
    if holders[i - first + 1] == token then
      count = count + 1
      freed[count] = KEYS[i]
    end
  end
  if count > 0 then
    call('DEL', unpack(freed))
  end
end

local first = 1
for step = 2, #ARGV, 3 do
  local last = tonumber(ARGV[step + 2])
  actions[ARGV[step]](ARGV[step + 1], first, last)
  first = last + 1
end
return refused
