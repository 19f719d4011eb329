//! When to collect and how much, and the environment variables that change that.

use super::cycle::Extent;
use crate::common::{fatal, sys};

const MIB: usize = 1 << 20;
/// The heap may grow by this, and by what is live, before the next major collection.
const HEADROOM: usize = 16 * MIB;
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
        if extent == Extent::Major {
            self.live = survivors.bytes;
        }
        let ceiling = self.max_heap.map_or(usize::MAX, |max| max / 8 * 7);
        let target = (2 * self.live + HEADROOM).min(ceiling);
        let headroom = target.saturating_sub(self.live);
        // Old garbage has used up much of the room, or a minor collection would save little.
        let crowded = survivors.bytes > self.live + headroom / 2;
        let mostly_mutable = survivors.mutable_bytes > survivors.bytes / 2;
        self.next = if crowded || mostly_mutable { Extent::Major } else { Extent::Minor };
        self.limit = target.max(survivors.bytes + (headroom / 4).max(self.live / 16).max(MIB / 16));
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
