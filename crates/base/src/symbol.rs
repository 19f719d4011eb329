//! Interned text: identifiers and the contents of literals.

use std::cmp::Ordering;
use std::fmt;

use crate::Table;
use crate::intern::{arena, content_hash};

/// A piece of text, one word wide. Equality is a pointer comparison; order is the text's.
#[derive(Clone, Copy)]
pub struct Symbol(&'static SymbolData);

struct SymbolData {
    hash: u64,
    text: &'static str,
}

crate::interned_handle!(Symbol);

static SYMBOLS: Table<SymbolData> = Table::new();

impl Symbol {
    pub fn new(text: &str) -> Self {
        let hash = content_hash(text);
        let create = || SymbolData { hash, text: arena().alloc_str(text) };
        Self(SYMBOLS.get_or_insert(hash, |known| known.text == text, create))
    }

    #[inline]
    pub fn as_str(self) -> &'static str {
        self.0.text
    }
}

/// The [`Symbol`] for a string literal, interned once for each place that names it.
#[macro_export]
macro_rules! sym {
    ($text:expr) => {{
        static SYMBOL: std::sync::OnceLock<$crate::Symbol> = std::sync::OnceLock::new();
        *SYMBOL.get_or_init(|| $crate::Symbol::new($text))
    }};
}

impl PartialEq<&str> for Symbol {
    fn eq(&self, other: &&str) -> bool {
        self.as_str() == *other
    }
}

impl Ord for Symbol {
    fn cmp(&self, other: &Self) -> Ordering {
        self.as_str().cmp(other.as_str())
    }
}

impl PartialOrd for Symbol {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl fmt::Debug for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.as_str(), f)
    }
}
