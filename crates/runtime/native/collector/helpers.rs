//! Threads that use spare processors: they mark, and they fault in memory ahead of allocation.
//!
//! Nothing waits for a helper to start a job, so the collector also works where there are none, as
//! in the child of a `fork`.

use core::ffi::c_void;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};

use super::mapping::Forecast;
use super::mark::Marker;
use super::parallel;
use crate::common::{futex, sys};

const MAX_HELPERS: usize = 7;
const STACK: usize = 256 << 10;

static COUNT: AtomicUsize = AtomicUsize::new(0);
/// Counts calls for help.
static CALLS: AtomicU32 = AtomicU32::new(0);
/// The [`Forecast`] to act on next, or zero.
static WANTED: AtomicUsize = AtomicUsize::new(0);

/// Starts the helpers, once. Not while threads are stopped, since one may hold `malloc`'s lock.
pub fn start() {
    static STARTED: AtomicBool = AtomicBool::new(false);
    if STARTED.swap(true, Relaxed) {
        return;
    }
    let (mut processors, mut signals) = ([0; 16], [0; 16]);
    sys::sched_getaffinity(0, size_of_val(&processors), &mut processors);
    let processors: u32 = processors.iter().map(|word| word.count_ones()).sum();
    // Helpers inherit this mask, and so never run the program's signal handlers.
    sys::pthread_sigmask(sys::SIG_SETMASK, &[!0; 16], Some(&mut signals));
    let spawn = |_: &u32| sys::spawn(STACK, run, core::ptr::null_mut()).is_ok();
    COUNT.store((1..processors).take(MAX_HELPERS).filter(spawn).count(), Relaxed);
    sys::pthread_sigmask(sys::SIG_SETMASK, &signals, None);
}

pub fn count() -> usize {
    COUNT.load(Relaxed)
}

pub fn wake(helpers: usize) {
    CALLS.fetch_add(1, Release);
    futex::wake(&CALLS, helpers as i32);
}

/// Asks for a group of pages to be faulted in. This replaces a request that no one
/// has taken, so when faults are the bottleneck the helper and the program each do some.
pub fn prefault(forecast: Forecast) {
    WANTED.store(forecast.0, Relaxed);
    wake(1);
}

extern "C" fn run(_: *mut c_void) -> *mut c_void {
    let mut marker = Marker::new();
    loop {
        let call = CALLS.load(Acquire);
        parallel::help(&mut marker);
        match WANTED.swap(0, Relaxed) {
            0 => futex::wait(&CALLS, call, futex::FOREVER),
            forecast => Forecast(forecast).populate(),
        }
    }
}
