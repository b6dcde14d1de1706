-- Asks for an order as a new user on every request, and counts replies by status.
--
--   wrk -t2 -c256 -d10s --timeout 10s -s loadtest/wrk/orders.lua http://127.0.0.1:8080 -- voucher=1
--
-- Options, each as name=value:
--   voucher   an ID, or a range such as 5-104 or a list such as 7,263, to buy from each in turn (default 1)
--   run       ends every user ID (default: random, so that a second run has new users)
--   tokens    a file of JWTs, one a line, to send in place of X-User-Id; needs -t1
--   claim     a claim, such as phone_number, to send in X-User-Claims with a new value each time
--   entry     POST to enter the vouchers' lines in place of ordering, or GET to ask for the result
--   statuses  "off" spares wrk from handing each reply to Lua
--   get       a path to GET in place of ordering, at the same cost to wrk: a baseline
--   posts     a file of requests to POST in place of ordering, each once: a line has a path,
--             a header and a body, with tabs between. The run ends with the file; needs -t1

-- wrk gives the main program and each thread an interpreter of their own.
-- setup and done run in the first; init, request and response in the others.
local threads = {}

function setup(thread)
  table.insert(threads, thread)
  thread:set("thread_number", #threads)
end

local function fail(message)
  io.stderr:write("orders.lua: ", message, "\n")
  os.exit(2)
end

local function random_name()
  local source = assert(io.open("/dev/urandom", "rb"))
  local name = ("%02x"):rep(4):format(source:read(4):byte(1, 4))
  source:close()
  return name
end

local function parse(args)
  local options = { voucher = "1", run = random_name(), tokens = false, claim = false, entry = false, statuses = "on", get = false, posts = false }
  for _, arg in ipairs(args) do
    local name, value = arg:match("^(%a+)=(.+)$")
    if not name or options[name] == nil then
      fail("unknown option " .. arg .. "; use voucher=, run=, tokens=, claim=, entry=, statuses=, get= or posts=")
    end
    options[name] = value
  end
  return options
end

local heads, tails = {}, {} -- per voucher, the request before and after the identity
local identity              -- returns the next buyer's
local sent = 0
statuses = {}

local function open(options, name)
  if thread_number > 1 then fail(name .. "= needs -t1, or threads would send the same requests") end
  local file, problem = io.open(options[name])
  return file or fail(problem)
end

-- Lua's own clock counts whole seconds.
local ffi = require("ffi")
ffi.cdef("int clock_gettime(int clock, long time[2]);")
local function now()
  local time = ffi.new("long[2]")
  ffi.C.clock_gettime(0, time)
  return tonumber(time[0]) + tonumber(time[1]) / 1e9
end

-- wrk waits out its duration even if the thread stops, so the thread times itself.
local function posts_from(file)
  local began = now()
  return function()
    local path, header, body = (file:read("*l") or ""):match("^(.-)\t(.-)\t(.-)\r?$")
    if not path then
      seconds = now() - began
      wrk.thread:stop()
      return wrk.format("GET", "/livez") -- wrk wants a request, but reads no reply to this one
    end
    return ("POST %s HTTP/1.1\r\nHost: %s\r\nContent-Length: %d\r\n%s\r\n\r\n%s"):format(path, wrk.headers.Host, #body, header, body)
  end
end

local function voucher_ids(list)
  local ids = {}
  for part in (list .. ","):gmatch("(.-),") do
    local first, last = part:match("^(%d+)%-?(%d*)$")
    first, last = tonumber(first or ""), tonumber(last or "") or tonumber(first or "")
    if not first or last < first or #ids + last - first >= 10000 then
      fail("voucher must be an ID, or a range of at most 10000 such as 5-104, or a list such as 7,263")
    end
    for id = first, last do table.insert(ids, id) end
  end
  return ids
end

function init(args)
  local options = parse(args)
  if options.posts then request = posts_from(open(options, "posts")) end
  local vouchers = voucher_ids(options.voucher)

  local header = "X-User-Id: "
  if options.tokens then
    local file = open(options, "tokens")
    header = "Authorization: Bearer "
    identity = function()
      local line = file:read("*l") or fail("ran out of tokens after " .. sent .. " requests")
      return line:byte(-1) == 13 and line:sub(1, -2) or line
    end
  else
    -- A full-period generator: scattered, so that the unique index is not filled
    -- in order, and with no repeat in 2^32. Products stay exact in a double.
    local state, suffix = thread_number * 65537, "-" .. options.run .. thread_number
    identity = function()
      state = (state * 1664525 + 1013904223) % 4294967296
      return bit.tohex(state) .. suffix
    end
    if options.claim then
      local new_user = identity
      identity = function()
        local user = new_user()
        return ('%s\r\nX-User-Claims: {"%s":"%s"}'):format(user, options.claim, user)
      end
    end
  end

  local prefix = wrk.path:gsub("/$", "")
  for _, id in ipairs(vouchers) do
    local line, body = "POST " .. prefix .. "/voucher-order", ('{"voucher_id":%d}'):format(id)
    if options.get then line, body = "GET " .. prefix .. options.get, "" end
    if options.entry then line, body = ("%s %s/voucher/%d/entry"):format(options.entry:upper(), prefix, id), "" end
    table.insert(heads, ("%s HTTP/1.1\r\nHost: %s\r\nContent-Length: %d\r\n%s"):format(line, wrk.headers.Host, #body, header))
    table.insert(tails, "\r\n\r\n" .. body)
  end

  if options.statuses == "off" then response = nil end
end

function request()
  local turn = sent % #heads + 1
  sent = sent + 1
  return heads[turn] .. identity() .. tails[turn]
end

function response(status)
  statuses[status] = (statuses[status] or 0) + 1
end

function done(summary, latency)
  local seconds = threads[1]:get("seconds") or summary.duration / 1e6
  local totals, codes, members = {}, {}, {}
  for _, thread in ipairs(threads) do
    for status, count in pairs(thread:get("statuses")) do
      if not totals[status] then table.insert(codes, status) end
      totals[status] = (totals[status] or 0) + count
    end
  end
  table.sort(codes)
  for _, status in ipairs(codes) do
    print(("Status %d: %d (%.0f/s)"):format(status, totals[status], totals[status] / seconds))
    table.insert(members, ('"%d":%d'):format(status, totals[status]))
  end
  local errors = summary.errors
  print(('{"seconds":%.6f,"replies":%d,"refused":%d,"socket_errors":%d,"p50_ms":%.3f,"p99_ms":%.3f,"statuses":{%s}}'):format(
    seconds, summary.requests, errors.status, errors.connect + errors.read + errors.write,
    latency:percentile(50) / 1000, latency:percentile(99) / 1000, table.concat(members, ",")))
end
