//! A hash table that only grows, and that any number of threads read without a lock.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};

use parking_lot::Mutex;

const FIRST_SIZE: usize = 64;
/// Each is twice the size of the one before, which leaves room for every 32-bit position.
const GENERATIONS: usize = 27;

/// Entries never move, so a `static` table hands out `&'static T`.
pub struct Table<T> {
    entries: boxcar::Vec<T>,
    /// An outgrown index is kept, since another thread may still be reading it.
    indices: [OnceLock<Index>; GENERATIONS],
    generation: AtomicUsize,
    writer: Mutex<()>,
}

/// Open addressing. A slot is zero, or holds a hash in its low half and, in its high half, an
/// entry's position counted from one. At least a quarter of the slots are zero.
struct Index(Box<[AtomicU64]>);

impl Index {
    fn new(size: usize) -> Self {
        Self((0..size).map(|_| AtomicU64::new(0)).collect())
    }

    /// The slots at which `hash` may be, in order and without end.
    #[inline]
    fn probe(&self, hash: u32) -> impl Iterator<Item = &AtomicU64> {
        (hash as usize..).map(|at| &self.0[at & (self.0.len() - 1)])
    }

    fn add(&self, slot: u64) {
        let free = self.probe(slot as u32).find(|it| it.load(Ordering::Relaxed) == 0);
        free.expect("the probe has no end").store(slot, Ordering::Release);
    }

    fn doubled(&self) -> Self {
        let larger = Self::new(self.0.len() * 2);
        let slots = self.0.iter().map(|slot| slot.load(Ordering::Relaxed));
        slots.filter(|&slot| slot != 0).for_each(|slot| larger.add(slot));
        larger
    }
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Table<T> {
    pub const fn new() -> Self {
        Self {
            entries: boxcar::Vec::new(),
            indices: [const { OnceLock::new() }; GENERATIONS],
            generation: AtomicUsize::new(0),
            writer: Mutex::new(()),
        }
    }

    /// How many entries there are. Inside `create`, that is a number for the new one.
    pub fn count(&self) -> u32 {
        self.entries.count() as u32
    }

    /// The entry with this `hash` that `matches`, or else the one that `create` gives.
    /// `create` runs under a lock, so it must not add to this table.
    #[inline]
    pub fn get_or_insert(
        &self,
        hash: u64,
        matches: impl Fn(&T) -> bool,
        create: impl FnOnce() -> T,
    ) -> &T {
        let hash = (hash ^ hash >> 32) as u32;
        self.find(hash, &matches).unwrap_or_else(|| self.insert(hash, matches, create))
    }

    #[inline]
    fn find(&self, hash: u32, matches: &impl Fn(&T) -> bool) -> Option<&T> {
        let index = self.indices[self.generation.load(Ordering::Acquire)].get()?;
        for slot in index.probe(hash) {
            let slot = slot.load(Ordering::Acquire);
            let position = ((slot >> 32) as usize).checked_sub(1)?;
            if slot as u32 == hash && matches(&self.entries[position]) {
                return Some(&self.entries[position]);
            }
        }
        None
    }

    #[inline(never)]
    fn insert(&self, hash: u32, matches: impl Fn(&T) -> bool, create: impl FnOnce() -> T) -> &T {
        let _writer = self.writer.lock();
        self.find(hash, &matches).unwrap_or_else(|| {
            let position = self.entries.push(create());
            let count = position + 1;
            index_for(&self.indices, &self.generation, count)
                .add((count as u64) << 32 | u64::from(hash));
            &self.entries[position]
        })
    }
}

/// The latest index, grown if `count` entries would crowd it. The caller is the only writer.
fn index_for<'a>(indices: &'a [OnceLock<Index>], latest: &AtomicUsize, count: usize) -> &'a Index {
    let generation = latest.load(Ordering::Relaxed);
    let index = indices[generation].get_or_init(|| Index::new(FIRST_SIZE));
    if count <= index.0.len() / 4 * 3 {
        return index;
    }
    let larger = indices[generation + 1].get_or_init(|| index.doubled());
    latest.store(generation + 1, Ordering::Release);
    larger
}
