//! When to collect and how much, and the environment variables that change that.

use super::cycle::Extent;
use crate::common::{fatal, sys};

const MIB: usize = 1 << 20;
/// The heap may grow by this, and by a share of what is live, before the next major collection.
const HEADROOM: usize = 16 * MIB;
/// The least that is allocated between minor collections, where there is room.
const NURSERY: usize = 16 * MIB;
/// Free memory that is never worth giving back.
const KEPT: usize = 16 * MIB;
/// About how many bytes can be marked in the time that the system takes to supply a new one.
const FAULT_COST: usize = 4;
/// Old objects are first suspected of being dead after this many times their size was allocated.
const FIRST_PATIENCE: usize = 8;

pub struct Policy {
    configured: bool,
    pub stress: bool,
    pub debug_stats: bool,
    pub max_heap: Option<usize>,
    /// Collect when the bytes in use pass this.
    limit: usize,
    next: Extent,
    /// The bytes in use at which a major collection is due.
    target: usize,
    /// The highest recent target. It fades, and memory goes back to the system as it does.
    peak: usize,
    /// What all major collections together have marked.
    marked: usize,
    /// What minor collections have freed since the last major one.
    turnover: usize,
    /// A major collection is also due when the turnover is this many times the old objects.
    patience: usize,
    /// What the last major collection found alive.
    live: usize,
    /// What the last collection left.
    survived: usize,
    /// How much the last minor collection had to mark. It fades, so that one is tried again.
    minor_yield: usize,
    /// Under stress: allocations so far, and the count at which to collect.
    allocations: usize,
    stress_due: usize,
}

/// What a collection left.
#[derive(Default)]
pub struct Survivors {
    pub bytes: usize,
    pub freed_bytes: usize,
    /// The part of `bytes` that every minor collection has to scan again.
    pub mutable_bytes: usize,
    /// The stacks and static data, which every collection scans.
    pub root_bytes: usize,
}

impl Policy {
    pub const fn new() -> Self {
        Self {
            configured: false,
            stress: false,
            debug_stats: false,
            max_heap: None,
            limit: 0,
            target: 0,
            peak: 0,
            marked: 0,
            turnover: 0,
            patience: FIRST_PATIENCE,
            next: Extent::Minor,
            live: 0,
            survived: 0,
            minor_yield: 0,
            allocations: 0,
            stress_due: 0,
        }
    }

    pub fn configure(&mut self) {
        if core::mem::replace(&mut self.configured, true) {
            return;
        }
        self.stress = sys::setting(c"RGC_STRESS").is_some();
        self.debug_stats = sys::setting(c"RGC_DEBUG_STATS").is_some();
        self.max_heap = sys::setting(c"RGC_MAX_HEAP").map(|text| {
            parse_size(text).unwrap_or_else(|| {
                fatal::exit(format_args!(
                    "fatal runtime error: RGC_MAX_HEAP must be a size such as 65536, 512M or 2G"
                ))
            })
        });
        self.collected(Extent::Major, &Survivors::default());
    }

    /// The collection to run before the bytes in use reach `wanted`, if any.
    pub fn due(&mut self, wanted: usize) -> Option<Extent> {
        if self.stress {
            self.allocations += 1;
            if self.allocations >= self.stress_due {
                // Every allocation at first, and then ever fewer, so that long programs finish.
                self.stress_due = self.allocations + 1 + (self.allocations >> 10) + (wanted >> 18);
                return Some(if self.allocations.is_multiple_of(3) {
                    Extent::Major
                } else {
                    Extent::Minor
                });
            }
        }
        (wanted > self.limit).then_some(self.next)
    }

    pub fn collected(&mut self, extent: Extent, survivors: &Survivors) {
        match extent {
            Extent::Major => self.note_major(survivors.bytes),
            Extent::Minor => {
                self.minor_yield = survivors.bytes.saturating_sub(self.survived);
                self.turnover += survivors.freed_bytes;
            }
        }
        self.survived = survivors.bytes;
        let ceiling = self.max_heap.map_or(usize::MAX, |max| max / 8 * 7);
        self.target = (self.live + self.headroom() + survivors.root_bytes).min(ceiling);
        self.peak = self.target.max(self.peak / 8 * 7);
        self.plan(survivors);
    }

    fn note_major(&mut self, live: usize) {
        if live < self.survived / 2 {
            self.patience = FIRST_PATIENCE;
        } else if self.suspects_old_objects() {
            self.patience *= 2;
        }
        if self.survived > self.live {
            // What the minor collections kept and is still alive was not wasted work.
            self.minor_yield = self.minor_yield.min(self.survived.saturating_sub(live));
        }
        (self.live, self.turnover) = (live, 0);
        self.marked += live;
        self.minor_yield = self.minor_yield / 16 * 15;
    }

    /// Room makes major collections rarer, but new memory has to be faulted in. So the heap buys as
    /// much as the marking so far would have paid for, within bounds.
    fn headroom(&self) -> usize {
        let most = self.live + (self.live / 4).min(HEADROOM);
        HEADROOM + (self.marked / FAULT_COST).clamp(self.live / 2, most)
    }

    /// Without this, a large structure that died would stay for as long as nothing else grew old.
    fn suspects_old_objects(&self) -> bool {
        self.survived > KEPT && self.turnover / self.patience > self.survived
    }

    /// Chooses the next collection, and when it comes.
    fn plan(&mut self, survivors: &Survivors) {
        let headroom = self.target.saturating_sub(self.live);
        let room = self.target.saturating_sub(self.survived);
        let rescanned = survivors.root_bytes + survivors.mutable_bytes;
        // In a large heap objects take longer to die, and the wait is cheap beside the rest.
        let nursery = (NURSERY + self.survived / 64).max(4 * rescanned);
        // Scanning objects in the order of their addresses costs less than tracing them.
        let minor_cost = survivors.mutable_bytes / 2 + self.minor_yield;
        let minor = room >= nursery.min(headroom / 2)
            && minor_cost <= self.survived / 4 * 3 + MIB
            && !self.suspects_old_objects();
        self.next = if minor { Extent::Minor } else { Extent::Major };
        // Near the ceiling there must still be some progress between collections.
        let least = (self.live / 16).max(MIB / 16);
        let soon = minor || self.suspects_old_objects();
        self.limit = self.survived + if soon { room.min(nursery) } else { room }.max(least);
    }

    /// Whether the heap, which has `used` bytes of pages in use, is likely to take a few MiB more.
    pub fn expects_growth(&self, used: usize) -> bool {
        super::collections_enabled() && used > 2 * MIB && used + 4 * MIB < self.target
    }

    /// Lets the next collection give back all that its own target does not need.
    pub fn forget_peak(&mut self) {
        self.peak = 0;
    }

    /// How much free memory to keep resident while `used` bytes of pages are in use.
    pub fn worth_keeping(&self, used: usize) -> usize {
        let expected = if super::collections_enabled() { self.peak } else { 0 };
        expected.saturating_sub(used).max(KEPT + used / 4)
    }
}

/// A number of bytes, with an optional unit: `K`, `M`, `G` or `T`, and then `B` or `iB`.
fn parse_size(text: &[u8]) -> Option<usize> {
    let (digits, unit) = text.split_at(text.iter().take_while(|it| it.is_ascii_digit()).count());
    let power = match unit {
        [] | [b'B' | b'b'] => 0,
        [prefix] | [prefix, b'B' | b'b'] | [prefix, b'i', b'B'] => {
            1 + b"KMGT".iter().position(|&known| known == prefix.to_ascii_uppercase())?
        }
        _ => return None,
    };
    let add = |sum: usize, &digit: &u8| sum.checked_mul(10)?.checked_add((digit - b'0').into());
    digits.iter().try_fold(0, add)?.checked_mul(1 << (10 * power)).filter(|&size| size > 0)
}
