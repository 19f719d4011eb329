//! Shares a long marking among helper threads.
//!
//! The collecting thread starts alone, with no atomic operations, and calls for help only once the
//! work has proved large. A thread with nothing to do says so, and a busy one then moves the older
//! half of its stack to a common pool. No one waits for a helper that has not woken yet.

use core::ffi::c_void;
use core::ops::Range;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};

use super::list::List;
use super::mark::{Marker, Work};
use crate::common::{futex, sys};
use crate::lock::Lock;

const MAX_MARKERS: usize = 8;
const HELPER_STACK: usize = 256 << 10;
/// How long the collecting thread marks alone, in nanoseconds.
const SOLO: u64 = 150_000;

struct Pool {
    work: List<Work>,
    heap: Range<usize>,
    /// Threads that hold work. When none does and the pool is empty, marking is over.
    busy: usize,
}

static POOL: Lock<Pool> = Lock::new(Pool { work: List::new(), heap: 0..0, busy: 0 });
/// Set by a thread that found the pool empty, and cleared when that is no longer so or all is done.
static HUNGRY: AtomicBool = AtomicBool::new(false);
/// Counts calls for help.
static CALLS: AtomicU32 = AtomicU32::new(0);
static HELPERS: AtomicUsize = AtomicUsize::new(0);

/// Starts the helpers, once. Not while threads are stopped, since one may hold `malloc`'s lock.
pub fn start_helpers() {
    static STARTED: AtomicBool = AtomicBool::new(false);
    if STARTED.swap(true, Relaxed) {
        return;
    }
    let (mut processors, mut signals) = ([0; 16], [0; 16]);
    sys::sched_getaffinity(0, size_of_val(&processors), &mut processors);
    let processors: u32 = processors.iter().map(|word| word.count_ones()).sum();
    // Helpers inherit this mask, and so never run the program's signal handlers.
    sys::pthread_sigmask(sys::SIG_SETMASK, &[!0; 16], Some(&mut signals));
    let spawn = |_: &usize| sys::spawn(HELPER_STACK, helper, core::ptr::null_mut()).is_ok();
    HELPERS.store((1..MAX_MARKERS.min(processors as usize)).filter(spawn).count(), Relaxed);
    sys::pthread_sigmask(sys::SIG_SETMASK, &signals, None);
}

extern "C" fn helper(_: *mut c_void) -> *mut c_void {
    let mut stack = List::new();
    loop {
        let call = CALLS.load(Acquire);
        stack = take_part(stack);
        futex::wait(&CALLS, call, futex::FOREVER);
    }
}

/// Scans everything that the marker's stack leads to, and gives the empty stack back.
pub fn finish(mut marker: Marker<false>, heap: Range<usize>) -> List<Work> {
    if HELPERS.load(Relaxed) == 0 {
        marker.drain(|_| false);
        return marker.stack;
    }
    let (start, mut asked) = (sys::monotonic_nanoseconds(), 0u32);
    marker.drain(|depth| {
        asked += 1;
        asked.is_multiple_of(32) && depth > 1 && sys::monotonic_nanoseconds() - start > SOLO
    });
    if marker.stack.is_empty() {
        return marker.stack;
    }
    let mut pool = POOL.lock();
    (pool.heap, pool.busy) = (heap.clone(), 1);
    drop(pool);
    CALLS.fetch_add(1, Release);
    futex::wake(&CALLS, i32::MAX);
    take_part(work_on(marker.stack, heap))
}

/// Takes work from the pool until marking is over.
fn take_part(mut stack: List<Work>) -> List<Work> {
    loop {
        let mut pool = POOL.lock();
        if pool.work.is_empty() {
            let over = pool.busy == 0;
            HUNGRY.store(!over, Relaxed);
            drop(pool);
            if over {
                return stack;
            }
            wait_for_food();
            continue;
        }
        let kept = pool.work.len() - pool.work.len().div_ceil(HELPERS.load(Relaxed).max(1));
        pool.work[kept..].iter().for_each(|&work| stack.push(work));
        pool.work.truncate(kept);
        pool.busy += 1;
        let heap = pool.heap.clone();
        drop(pool);
        stack = work_on(stack, heap);
    }
}

fn wait_for_food() {
    let mut spins = 0u32;
    while HUNGRY.load(Relaxed) {
        spins = spins.wrapping_add(1);
        if spins.is_multiple_of(128) {
            sys::sched_yield();
        }
        core::hint::spin_loop();
    }
}

/// Empties a stack, for which the caller was counted as busy, sharing it on request.
fn work_on(stack: List<Work>, heap: Range<usize>) -> List<Work> {
    let mut marker = Marker::<true>::new(heap, stack);
    loop {
        marker.drain(|depth| depth > 0 && HUNGRY.load(Relaxed));
        let (mut pool, len) = (POOL.lock(), marker.stack.len());
        if len == 0 {
            pool.busy -= 1;
            return marker.stack;
        }
        let given = len / 2;
        marker.stack[..given].iter().for_each(|&work| pool.work.push(work));
        HUNGRY.store(false, Relaxed);
        drop(pool);
        marker.stack.copy_within(given.., 0);
        marker.stack.truncate(len - given);
    }
}
