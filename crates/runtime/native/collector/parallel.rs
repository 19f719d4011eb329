//! Shares a long marking with the helper threads.
//!
//! The collecting thread starts alone, and calls for help only once the work has proved large. A
//! thread with nothing to do says so, and a busy one then moves the older half of its stack to a
//! common pool. No one waits for a helper that has not woken yet.

use core::ops::Range;
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::helpers;
use super::list::List;
use super::mark::{Marker, Work};
use crate::common::sys;
use crate::lock::Lock;

/// How long the collecting thread marks alone, in nanoseconds.
const SOLO: u64 = 50_000;

struct Pool {
    work: List<Work>,
    heap: Range<usize>,
    /// Threads that hold work. When none does and the pool is empty, marking is over.
    busy: usize,
}

static POOL: Lock<Pool> = Lock::new(Pool { work: List::new(), heap: 0..0, busy: 0 });
/// Keeps helpers that wake for other jobs off the lock, which a `fork` must not copy while held.
static OPEN: AtomicBool = AtomicBool::new(false);
/// Set by a thread that found the pool empty, and cleared when that is no longer so or all is done.
static HUNGRY: AtomicBool = AtomicBool::new(false);

/// Scans everything that the marker's stack leads to.
pub fn finish(marker: &mut Marker, heap: Range<usize>) {
    let (start, helped, mut batches) = (sys::monotonic_nanoseconds(), helpers::count() > 0, 0u32);
    marker.drain(&mut |depth| {
        batches = batches.wrapping_add(1);
        let worth_asking = helped && depth > 1 && batches.is_multiple_of(8);
        worth_asking && sys::monotonic_nanoseconds() - start > SOLO
    });
    if marker.stack.is_empty() {
        return;
    }
    let mut pool = POOL.lock();
    (pool.heap, pool.busy) = (heap, 1);
    drop(pool);
    OPEN.store(true, Relaxed);
    helpers::wake(helpers::count());
    work_and_share(marker);
    take_part(marker);
    OPEN.store(false, Relaxed);
}

/// Joins the marking, if there is one.
pub fn help(marker: &mut Marker) {
    if OPEN.load(Relaxed) {
        take_part(marker);
    }
}

/// Takes work from the pool until marking is over.
fn take_part(marker: &mut Marker) {
    loop {
        let mut pool = POOL.lock();
        if pool.work.is_empty() {
            let over = pool.busy == 0;
            HUNGRY.store(!over, Relaxed);
            drop(pool);
            if over {
                return;
            }
            wait_for_food();
            continue;
        }
        let kept = pool.work.len() - pool.work.len().div_ceil(helpers::count().max(1));
        pool.work[kept..].iter().for_each(|&work| marker.stack.push(work));
        pool.work.truncate(kept);
        pool.busy += 1;
        marker.begin(pool.heap.clone());
        drop(pool);
        work_and_share(marker);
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

/// Empties the stack of a marker that was counted as busy, sharing it on request.
fn work_and_share(marker: &mut Marker) {
    loop {
        marker.drain(&mut |depth| depth > 1 && HUNGRY.load(Relaxed));
        let (mut pool, len) = (POOL.lock(), marker.stack.len());
        if len == 0 {
            pool.busy -= 1;
            return;
        }
        let given = len / 2;
        marker.stack[..given].iter().for_each(|&work| pool.work.push(work));
        HUNGRY.store(false, Relaxed);
        drop(pool);
        marker.stack.copy_within(given.., 0);
        marker.stack.truncate(len - given);
    }
}
