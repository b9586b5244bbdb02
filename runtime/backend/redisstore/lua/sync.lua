-- ARGV[2] is the mark that the caller expects to find, and ARGV[3] a new one if the server did not
-- know the script of that mark; see mark.go. ARGV[4] is a member's id or empty, ARGV[5] its info, and
-- ARGV[6] '1' if it leaves. ARGV[7] names the heartbeat, and is the same when one is sent again.
--
-- If the mark is another, it returns only that. Otherwise it returns the mark, the time in microseconds,
-- the epoch, the revision, this member's previous beat, the two times of a restart, and 1 if a snapshot
-- is needed (each 0 if there is none), the index's version, and then each member's id, last beat and info.
local expected_mark, new_mark, id, info, leave, beat_name = ARGV[2], ARGV[3], ARGV[4], ARGV[5], ARGV[6] == '1', ARGV[7]
local beating = id ~= '' and not leave
local QUIET = 2e6 -- busy nodes beat more often than this

if has_index or is_new then -- an index may have outlasted the state
  check_index()
end

local stored = redis.call('HMGET', state, 'mark', 'run_id', 'copied', 'resumed', 'reported_to', 'index_version')
local mark, run_id, reported_to = stored[1] or '', stored[2], stored[5]
if mark ~= expected_mark then
  return {mark}
end

local clock = redis.call('TIME')
local now = clock[1] * 1000000 + clock[2]

-- Returns the time that a field of the roster begins with, or 0 if it is damaged.
local function seen_at(member)
  local seen = #member >= 8 and struct.unpack('>d', member) or 0
  return seen > 1e15 and seen < 2 ^ 53 and seen or 0
end

local roster, newest, last_seen = call_replacing('HGETALL', members), 0, 0
for i = 1, #roster, 2 do
  local seen = seen_at(roster[i + 1])
  newest = math.max(newest, seen)
  if roster[i] == id then
    last_seen = seen
  end
end

local copied, resumed = whole_number(stored[3], 16), whole_number(stored[4], 16)
if not (copied and resumed) or (reported_to and reported_to ~= beat_name) then
  copied, resumed = nil, nil
end

local changes = {}
local function change(field, value)
  changes[#changes + 1] = field
  changes[#changes + 1] = value
end

-- Nodes of format 1 take no note of a restart, so none is tracked until a newer one has joined.
-- Some servers keep their scripts over a restart, so a quiet roster is a reason to look too.
local needs_snapshot = false
if (beating or format > 1) and (new_mark ~= '' or now - newest > QUIET) then
  local server = describe_server(now)
  if server and server.replica then -- even one that accepts writes, which no other node would see
    return {err = 'READONLY this server is a replica'}
  end
  local replaced = mark ~= '' and new_mark ~= ''
  if server and run_id and run_id ~= '' then
    replaced = server.run_id ~= run_id
  end
  local resumed_now = replaced and newest > 0 and resumed_at(server, newest, now)
  if resumed_now then
    copied, resumed, reported_to = copied or newest, resumed_now, nil
    change('copied', string.format('%.0f', copied))
    change('resumed', string.format('%.0f', resumed))
  end
  if new_mark ~= '' then
    mark = new_mark
    change('mark', mark)
  end
  if server and server.run_id ~= run_id or not server and new_mark ~= '' then
    change('run_id', server and server.run_id or '')
  end
  -- The last snapshot holds no member of this format, so after a crash it would pass for a clean stop.
  needs_snapshot = beating and server and server.uses_snapshots and (newest == 0 or format == 1)
end

if beating and format < FORMAT then
  change('format', FORMAT)
end
if beating and copied then
  change('reported_to', beat_name)
end
if #changes > 0 then
  redis.call('HSET', state, unpack(changes))
end
if stored[5] and not reported_to and not beating then
  redis.call('HDEL', state, 'reported_to') -- it was about an earlier restart
end

local reply = {mark, now, epoch, revision, last_seen, copied or 0, resumed or 0, needs_snapshot and 1 or 0, stored[6] or ''}
local function list(member_id, seen, member_info)
  local n = #reply
  reply[n + 1], reply[n + 2], reply[n + 3] = member_id, seen, member_info
end

if beating then
  redis.call('HSET', members, id, struct.pack('>d', now) .. info)
  list(id, now, info)
elseif leave then
  redis.call('HDEL', members, id)
end
for i = 1, #roster, 2 do
  if roster[i] ~= id or id == '' then
    local seen = seen_at(roster[i + 1])
    if now - seen > MEMBER_TTL_MS * 1000 then
      redis.call('HDEL', members, roster[i])
    else
      list(roster[i], seen, string.sub(roster[i + 1], 9))
    end
  end
end
return reply
