-- Renews the mutex KEYS[1] for ARGV[2] ms if it still holds the token ARGV[1].
return redis.call('GET', KEYS[1]) == ARGV[1] and redis.call('PEXPIRE', KEYS[1], ARGV[2]) or 0
