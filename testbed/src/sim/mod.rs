//! Agents and a provider in virtual time.
