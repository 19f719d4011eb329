//! What the command-line tools share.

pub mod format;
pub mod loose;
pub mod report;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
