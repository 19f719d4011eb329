//! What the command-line tools share: how they report, and how they run a program.

pub mod report;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
