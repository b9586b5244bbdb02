-- swap.lua for indexed records, which it also lists.
if not check_index() then
  return denied('TYPE')
end
-- Redis undoes nothing when a later command is denied. Before version 7 there is no way to ask.
for _, command in ipairs({'ZADD', 'ZREM'}) do
  if rawget(redis, 'acl_check_cmd') and not redis.acl_check_cmd(command, lists, '0', '') then
    return denied(command)
  end
end

local listed, unlisted, created, deleted = {}, {}, {}, {}
local nlisted, ncreated = 0, 0
local refused, write = compare(indexed, function(key, old, new)
  local from, to = old and listing(key, old), new and listing(key, new)
  if to and to ~= from then
    listed[nlisted + 1], listed[nlisted + 2], nlisted = '0', to, nlisted + 2
  end
  if from and to ~= from then
    unlisted[#unlisted + 1] = from
  end
  if not old then
    created[ncreated + 1], created[ncreated + 2], ncreated = '0', key, ncreated + 2
  elseif not new then
    deleted[#deleted + 1] = key
  end
end)

-- What adds comes first, so that a full Redis refuses it.
call_in_parts('ZADD', lists, listed)
call_in_parts('ZADD', sorted_keys, created)
call_in_parts('ZREM', lists, unlisted)
call_in_parts('ZREM', sorted_keys, deleted)
set_has_index(redis.call('TYPE', sorted_keys).ok ~= 'none')
if nlisted > 0 or #unlisted > 0 then
  redis.call('HSET', state, 'index_version', ARGV[1])
end
return write() or refused
