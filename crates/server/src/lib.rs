//! Shared in-memory tables over the CAS REST protocol.
