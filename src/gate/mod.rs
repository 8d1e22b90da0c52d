//! Learns which limiter a route runs and releases each request when it is likely to be accepted.
