//! The runtime that compiled programs link, as static libraries and C headers.
//!
//! Its source is in `native/`: `no_std` Rust with no dependencies, which `build.rs` compiles once
//! for each [`Runtime`]. `include/` states its C interface. Every variant defines `riddle.h`, so
//! `std` is the same for all of them.

mod shape;

pub use shape::Shape;

/// Who manages a program's memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Runtime {
    /// The built-in collector.
    #[default]
    Collector,
    /// A C file that defines the `rgc_*` functions.
    Custom,
    /// `malloc` and `free`, with no promotion.
    NoCollector,
}

/// The file name to give to [`Runtime::archive`].
pub const ARCHIVE_NAME: &str = "libriddle_runtime.a";

/// The file name to give to [`Runtime::header`].
pub const HEADER_NAME: &str = "riddle_runtime.h";

/// The system libraries that follow the archive on the linker's command line.
pub const SYSTEM_LIBRARIES: &[&str] = &["-lm", "-lpthread"];

impl Runtime {
    /// The static library, which is position-independent. Link it after the program's objects.
    pub fn archive(self) -> &'static [u8] {
        match self {
            Self::Collector => include_bytes!(concat!(env!("OUT_DIR"), "/with_collector.a")),
            Self::Custom => include_bytes!(concat!(env!("OUT_DIR"), "/with_custom.a")),
            Self::NoCollector => include_bytes!(concat!(env!("OUT_DIR"), "/without_collector.a")),
        }
    }

    /// The C declarations of what the archive defines and expects.
    pub fn header(self) -> String {
        let memory = match self {
            Self::Collector | Self::Custom => include_str!("../include/rgc.h"),
            Self::NoCollector => include_str!("../include/riddle_alloc.h"),
        };
        [include_str!("../include/riddle.h"), memory].join("\n")
    }
}
