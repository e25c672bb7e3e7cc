-- Stops the clock of every key, and lists each as {database, key, value, milliseconds to live, whether
-- that time has just been set}. Times to live are rounded to whole seconds.
-- ARGV[1] is a time far ahead, and a key that expires n milliseconds after it has n left to live.
-- The other arguments are the databases in use.
local far, keys = tonumber(ARGV[1]), {}
local readers = {
    string = { "GET" },
    hash = { "HGETALL" },
    set = { "SMEMBERS" },
    list = { "LRANGE", 0, -1 },
    zset = { "ZRANGE", 0, -1, "WITHSCORES" },
    stream = { "XRANGE", "-", "+" },
}
for index = 2, #ARGV do
    redis.call("SELECT", ARGV[index])
    for _, key in ipairs(redis.call("KEYS", "*")) do
        local kind, left, is_renewed = redis.call("TYPE", key).ok, redis.call("PTTL", key), 0
        if left >= 0 then
            local time = redis.call("TIME")
            local ends = time[1] * 1000 + time[2] / 1000 + left
            if ends > far - 1000 then
                left = math.floor((ends - far) / 1000 + 0.5) * 1000
            else
                left, is_renewed = math.max(1, math.floor(left / 1000 + 0.5)) * 1000, 1
                redis.call("PEXPIREAT", key, string.format("%.0f", far + left))
            end
        end
        local reader = readers[kind] or { "DUMP" }
        local value = redis.call(reader[1], key, unpack(reader, 2))
        if kind == "set" then
            table.sort(value)
        elseif kind == "stream" then
            value = { value, redis.call("DUMP", key) }
        end
        keys[#keys + 1] = { tonumber(ARGV[index]), key, value, left, is_renewed }
    end
end
return keys
