//! Process-wide interning, shared by every thread and never freed.

use std::hash::{BuildHasher, Hash};

use bumpalo::Bump;
use hashbrown::HashTable;
use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;

const SHARDS: usize = 64;

/// A set of `T` that hands out one `&'static T` for each distinct value. Declare it `static`.
pub struct Interner<T: ?Sized + 'static> {
    shards: [Mutex<Shard<T>>; SHARDS],
}

/// Aligned so that two shards' locks never share a cache line.
#[repr(align(64))]
struct Shard<T: ?Sized + 'static> {
    table: HashTable<(u64, &'static T)>,
}

thread_local! {
    static ARENA: &'static Bump = Box::leak(Box::default());
}

/// This thread's arena, whose contents last as long as the process.
pub fn arena() -> &'static Bump {
    ARENA.with(|arena| *arena)
}

/// A quick hash of `value`, the same in every run.
pub fn content_hash<T: Hash + ?Sized>(value: &T) -> u64 {
    FxBuildHasher.hash_one(value)
}

impl<T: ?Sized> Default for Interner<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: ?Sized> Interner<T> {
    pub const fn new() -> Self {
        Self { shards: [const { Mutex::new(Shard { table: HashTable::new() }) }; SHARDS] }
    }

    /// The value with this `hash` that `matches`, or else the one that `create` puts in the arena.
    /// `create` runs under a lock, so it must not use this interner.
    pub fn intern(
        &self,
        hash: u64,
        matches: impl Fn(&T) -> bool,
        create: impl FnOnce(&'static Bump) -> &'static T,
    ) -> &'static T {
        // The table itself uses the lowest and the highest bits.
        let table = &mut self.shards[(hash >> 40) as usize % SHARDS].lock().table;
        if let Some(&(_, found)) =
            table.find(hash, |&(known, value)| known == hash && matches(value))
        {
            return found;
        }
        let created = create(arena());
        table.insert_unique(hash, (hash, created), |&(hash, _)| hash);
        created
    }
}

impl<T: Copy + Eq + Hash> Interner<[T]> {
    /// The one copy of `items`.
    pub fn intern_slice(&self, items: &[T]) -> &'static [T] {
        if items.is_empty() {
            return &[];
        }
        self.intern(
            content_hash(items),
            |known| known == items,
            |arena| arena.alloc_slice_copy(items),
        )
    }
}

/// Gives a `struct Handle(&'static Data)`, whose data has a `hash` field, equality by address and
/// hashing by content.
#[macro_export]
macro_rules! interned_handle {
    ($handle:ty) => {
        impl PartialEq for $handle {
            #[inline]
            fn eq(&self, other: &Self) -> bool {
                std::ptr::eq(self.0, other.0)
            }
        }

        impl Eq for $handle {}

        impl std::hash::Hash for $handle {
            #[inline]
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                std::hash::Hash::hash(&self.0.hash, state);
            }
        }
    };
}
