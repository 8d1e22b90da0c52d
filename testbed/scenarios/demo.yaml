# A five-step task on a key that allows three requests in any 30 seconds, and does not say so.
# The host's own five retries are spent in about 16 seconds.
steps: 5
latencyMs: 300
answer: All five steps are done.
limiter: { kind: sliding-window, limit: 3, windowMs: 30000 }
