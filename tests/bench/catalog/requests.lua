-- Sends the requests in a file in turn. Each line is a path, and for a POST a space and the body.
local requests, sent = {}, 0

function init(args)
  for line in io.lines(args[1]) do
    local path, body = line:match("^(%S+) ?(.*)$")
    requests[#requests + 1] = body == "" and wrk.format("GET", path) or wrk.format("POST", path, nil, body)
  end
end

function request()
  sent = sent + 1
  return requests[sent % #requests + 1]
end

function done(summary)
  local e = summary.errors
  print(string.format("totals %d %d %d", summary.requests, summary.duration, e.connect + e.read + e.write + e.status + e.timeout))
end
