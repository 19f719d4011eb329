//! `--time-passes`: how long each stage takes, and how much memory the process holds after it.

use std::fmt::Write;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

struct Log {
    start: Instant,
    /// Each with its time, and the peak of resident memory in KiB when it ended.
    passes: Mutex<Vec<(&'static str, Duration, u64)>>,
}

static LOG: OnceLock<Log> = OnceLock::new();

/// Has the stages of this process timed from now on.
pub fn start_timing() {
    LOG.get_or_init(|| Log { start: Instant::now(), passes: Mutex::default() });
}

pub(crate) fn is_timing() -> bool {
    LOG.get().is_some()
}

/// Runs one stage. Stages do not nest, but two may run side by side.
pub(crate) fn pass<R>(name: &'static str, run: impl FnOnce() -> R) -> R {
    let Some(log) = LOG.get() else { return run() };
    let start = Instant::now();
    let result = run();
    log.passes.lock().push((name, start.elapsed(), peak_kib().unwrap_or(0)));
    result
}

fn peak_kib() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    line.split_whitespace().next()?.parse().ok()
}

/// One line for each stage that has run, and one for the whole.
pub fn timing_report() -> String {
    let Some(log) = LOG.get() else { return String::new() };
    let total = ("total", log.start.elapsed(), peak_kib().unwrap_or(0));
    let mut report = String::new();
    for (name, time, peak) in log.passes.lock().iter().chain([&total]) {
        _ = writeln!(
            report,
            "time: {:9.1} ms {:6} MiB  {name}",
            time.as_secs_f64() * 1e3,
            peak >> 10
        );
    }
    report
}
