//! The definition that each thread is working on, so that a fault in the compiler can name it.

use std::cell::Cell;

use crate::DefId;

thread_local! {
    static CURRENT: Cell<Option<DefId>> = const { Cell::new(None) };
}

/// Makes a definition the current one for as long as it lives.
#[must_use]
pub struct Task {
    outer: Option<DefId>,
}

impl Task {
    /// Code that the compiler made up has no definition, and counts as part of the outer task.
    pub fn start(def: Option<DefId>) -> Self {
        let outer = CURRENT.get();
        CURRENT.set(def.or(outer));
        Task { outer }
    }

    pub fn current() -> Option<DefId> {
        CURRENT.get()
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        CURRENT.set(self.outer);
    }
}
