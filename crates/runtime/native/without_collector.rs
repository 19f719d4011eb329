//! The runtime for `gc = false`: owned buffers come from the C library, and nothing is promoted.

#![no_std]

#[path = "system.rs"]
mod memory;

mod common;
mod plain_buffers;
