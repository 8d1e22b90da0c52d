//! The limiters that providers run.
