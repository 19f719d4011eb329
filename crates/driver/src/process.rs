//! What every tool's process needs: deep stacks, and a report when the compiler itself fails.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::io::Write;
use std::num::NonZeroUsize;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering};

use riddle_base::Task;

/// Enough for any pass over the deepest tree that the parser accepts. Only touched pages count.
pub const STACK_BYTES: usize = 128 << 20;

/// The status of a tool that has met a bug of its own.
const INTERNAL_ERROR: i32 = 101;

static PANICKED: AtomicBool = AtomicBool::new(false);

/// Runs `main` on a pool of `jobs` threads, and exits with its status without freeing anything.
pub fn run_tool(jobs: Option<NonZeroUsize>, main: impl FnOnce() -> i32 + Send) -> ! {
    panic::set_hook(Box::new(report_panic));
    // More threads than this only take address space from each other.
    let threads =
        jobs.or_else(|| std::thread::available_parallelism().ok()).map_or(1, usize::from).min(64);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES);
    let status = match pool.build_global() {
        Ok(()) => panic::catch_unwind(AssertUnwindSafe(|| rayon::scope(|_| main())))
            .unwrap_or(INTERNAL_ERROR),
        Err(error) => {
            let _ = writeln!(std::io::stderr(), "error: cannot start {threads} threads: {error}");
            1
        }
    };
    std::process::exit(if has_panicked() { INTERNAL_ERROR } else { status })
}

fn report_panic(info: &panic::PanicHookInfo) {
    let message = info.payload_as_str().unwrap_or("no message");
    let place = info.location().map(|place| format!(" at {place}")).unwrap_or_default();
    let mut report = format!("error: internal compiler error{place}: {message}\n");
    report.extend(Task::current().map(|def| format!("note: while compiling `{def:?}`\n")));
    if !PANICKED.swap(true, Ordering::Relaxed) {
        let backtrace = Backtrace::capture();
        report += &match backtrace.status() {
            BacktraceStatus::Captured => backtrace.to_string(),
            _ => "note: set RUST_BACKTRACE=1 to see how it got there\n".to_owned(),
        };
        report += concat!(
            "note: this is a bug in Riddle ",
            env!("CARGO_PKG_VERSION"),
            ", not in your program; please report it with the code that causes it\n",
        );
    }
    let _ = std::io::stderr().write_all(report.as_bytes());
}

pub(crate) fn has_panicked() -> bool {
    PANICKED.load(Ordering::Relaxed)
}
