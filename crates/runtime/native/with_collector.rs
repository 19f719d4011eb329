//! The runtime with the built-in collector.

#![no_std]

#[path = "collector/mod.rs"]
mod memory;

mod common;
mod lock;
mod pins;
