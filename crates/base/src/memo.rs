//! Query results for a process whose inputs do not change, kept without what they depend on.
//!
//! Tracking dependencies is a quarter of the time of a check, and only a tool that stays up gains
//! by it. The answers are those that salsa gives:
//! - Queries are pure, so a thread never waits for another. If two run one query, the first result
//!   is kept.
//! - Every query on a cycle has its fallback value, wherever the cycle is entered. Cycles are found
//!   as in Tarjan's algorithm, and a member's result is hidden from other threads until all members
//!   have theirs.

use std::any::Any;
use std::cell::RefCell;
use std::hash::Hash;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::Table;
use crate::intern::content_hash;
use crate::numbered::Numbered;

const MAX_QUERIES: usize = 256;

/// The identity of one `#[query]` function. Declare it `static`.
pub struct Query {
    name: &'static str,
    number: OnceLock<usize>,
}

impl Query {
    pub const fn new(name: &'static str) -> Self {
        Self { name, number: OnceLock::new() }
    }

    #[inline]
    fn number(&self) -> usize {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        *self.number.get_or_init(|| COUNT.fetch_add(1, Ordering::Relaxed))
    }
}

/// A table of results for each query.
pub struct Memos([OnceLock<Box<dyn Any + Send + Sync>>; MAX_QUERIES]);

struct Memo<K, V> {
    key: K,
    /// The value, and for a member of a cycle whether that is complete.
    result: OnceLock<(V, Option<Completion>)>,
}

type Completion = Arc<AtomicBool>;

impl Default for Memos {
    fn default() -> Self {
        Self([const { OnceLock::new() }; MAX_QUERIES])
    }
}

impl Memos {
    fn table<T: Any + Default + Send + Sync>(&self, query: &Query) -> &T {
        let table = self.0[query.number()].get_or_init(|| Box::new(T::default()));
        table.downcast_ref().expect("a query has one type")
    }

    /// What `compute` gives for `key`; on a cycle, what `fallback` gives. Either every key of a
    /// query has an `ordinal`, a small number of its own, or none has.
    #[inline(always)]
    pub fn get<K, V>(
        &self,
        query: &Query,
        (key, ordinal): (K, Option<u32>),
        compute: impl FnOnce(K) -> V,
        fallback: Option<&dyn Fn(K) -> V>,
    ) -> &V
    where
        K: Clone + Eq + Hash + Send + Sync + 'static,
        V: Send + Sync + 'static,
    {
        let create = || Memo { key: key.clone(), result: OnceLock::new() };
        let memo: &Memo<K, V> = match ordinal {
            Some(ordinal) => self.table::<Numbered<_>>(query).get_or_insert(ordinal, create),
            None => {
                let matches = |memo: &Memo<K, V>| memo.key == key;
                self.table::<Table<_>>(query).get_or_insert(content_hash(&key), matches, create)
            }
        };
        match memo.result.get() {
            Some((value, None)) => value,
            Some((value, Some(complete))) if complete.load(Ordering::Acquire) => value,
            _ => memo.run(query, key, compute, fallback),
        }
    }
}

impl<K: Clone, V> Memo<K, V> {
    #[inline(never)]
    fn run(
        &self,
        query: &Query,
        key: K,
        compute: impl FnOnce(K) -> V,
        fallback: Option<&dyn Fn(K) -> V>,
    ) -> &V {
        let address = std::ptr::from_ref(self).addr();
        let Some(frame) = Frame::enter(address) else {
            return self.value().unwrap_or_else(|| {
                let fallback =
                    fallback.unwrap_or_else(|| panic!("`{}` depends on itself", query.name));
                self.store(fallback(key), Some(completion(address)))
            });
        };
        let value = compute(key);
        let stored = match (frame.is_on_cycle(), fallback) {
            (false, _) => self.store(value, None),
            (true, None) => self.store(value, Some(completion(address))),
            (true, Some(fallback)) => {
                self.store(fallback(self.key.clone()), Some(completion(address)))
            }
        };
        frame.leave();
        stored
    }

    fn value(&self) -> Option<&V> {
        self.result.get().map(|(value, _)| value)
    }

    fn store(&self, value: V, completion: Option<Completion>) -> &V {
        &self.result.get_or_init(|| (value, completion)).0
    }
}

/// What one thread is in the middle of.
struct Search {
    /// By address, the memos that are being computed or are on a cycle that is not yet complete.
    open: IndexMap<usize, Option<Completion>, FxBuildHasher>,
    /// The lowest position in `open` that the innermost query has reached.
    low: usize,
}

thread_local! {
    static SEARCH: RefCell<Search> = const {
        RefCell::new(Search { open: IndexMap::with_hasher(FxBuildHasher), low: usize::MAX })
    };
}

/// The flag that is raised when the cycle through an open memo is complete.
fn completion(address: usize) -> Completion {
    SEARCH.with_borrow_mut(|search| search.open[&address].get_or_insert_default().clone())
}

/// One running query. It is dropped only by a panic, which abandons all that it opened.
struct Frame {
    position: usize,
    outer_low: usize,
}

impl Frame {
    /// `None` if the memo is open already, which makes a cycle.
    fn enter(address: usize) -> Option<Self> {
        SEARCH.with_borrow_mut(|Search { open, low }| {
            let position = open.len();
            let entry = open.entry(address);
            if entry.index() < position {
                *low = entry.index().min(*low);
                return None;
            }
            entry.or_default();
            Some(Self { position, outer_low: std::mem::replace(low, usize::MAX) })
        })
    }

    fn is_on_cycle(&self) -> bool {
        SEARCH.with_borrow(|search| search.low <= self.position)
    }

    fn leave(self) {
        SEARCH.with_borrow_mut(|Search { open, low }| {
            if *low < self.position {
                *low = self.outer_low.min(*low);
                return;
            }
            *low = self.outer_low;
            while open.len() > self.position {
                if let Some((_, Some(complete))) = open.pop() {
                    complete.store(true, Ordering::Release);
                }
            }
        });
        std::mem::forget(self);
    }
}

impl Drop for Frame {
    fn drop(&mut self) {
        SEARCH.with_borrow_mut(|search| {
            search.open.truncate(self.position);
            search.low = self.outer_low;
        });
    }
}
