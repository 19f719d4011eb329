//! The runtime for a program that brings its own `rgc_*` functions.

#![no_std]

#[path = "custom.rs"]
mod memory;

mod common;
mod lock;
mod pins;
mod plain_buffers;
