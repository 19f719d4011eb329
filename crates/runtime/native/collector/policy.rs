//! When to collect and how much, and the environment variables that change that.

use super::cycle::Extent;
use crate::common::{fatal, sys};

const MIB: usize = 1 << 20;
/// The heap may grow by this, and by a little more than is live, before the next major collection.
const HEADROOM: usize = 16 * MIB;
/// The least that is allocated between minor collections, where there is room.
const NURSERY: usize = 16 * MIB;
/// Free memory that is never worth giving back.
const KEPT: usize = 16 * MIB;

pub struct Policy {
    configured: bool,
    pub stress: bool,
    pub debug_stats: bool,
    pub max_heap: Option<usize>,
    /// Collect when the bytes in use pass this.
    limit: usize,
    next: Extent,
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
    /// Of these, what every minor collection has to scan again.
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
            Extent::Major => {
                (self.live, self.minor_yield) = (survivors.bytes, self.minor_yield / 16 * 15)
            }
            Extent::Minor => self.minor_yield = survivors.bytes.saturating_sub(self.survived),
        }
        self.survived = survivors.bytes;
        let ceiling = self.max_heap.map_or(usize::MAX, |max| max / 8 * 7);
        let growth =
            HEADROOM + self.live + (self.live / 2).min(2 * HEADROOM) + survivors.root_bytes;
        let target = (self.live + growth).min(ceiling);
        let (headroom, room) =
            (target.saturating_sub(self.live), target.saturating_sub(self.survived));
        // A minor collection walks the page headers, the roots and the mutable objects each time.
        let rescanned = survivors.root_bytes + survivors.mutable_bytes;
        let nursery = NURSERY.max(self.survived / 16).max(4 * rescanned);
        let minor_cost = survivors.mutable_bytes + self.minor_yield;
        let minor = room >= nursery.min(headroom / 2) && minor_cost <= self.survived / 4 * 3 + MIB;
        self.next = if minor { Extent::Minor } else { Extent::Major };
        // Near the ceiling there must still be some progress between collections.
        let least = (self.live / 16).max(MIB / 16);
        self.limit = self.survived + if minor { room.min(nursery) } else { room }.max(least);
    }

    /// How much free memory to keep resident while `used` bytes of pages are in use.
    pub fn worth_keeping(&self, used: usize) -> usize {
        let before_collecting = if super::collections_enabled() { self.limit } else { 0 };
        before_collecting.saturating_sub(used).max(KEPT + used / 4)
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
