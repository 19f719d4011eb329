//! Tests the tools from outside: against `rustc`, on mutated input, and at their limits.
//!
//! Invariants:
//! - Nothing here links the compiler, so a crash or a hang in it is a finding like any other.
//! - Every input follows from a seed, and a finding holds the input that shows it.

mod borrows;
mod differential;
mod limits;
mod mutation;
mod sanitize;
mod tools;
mod twin;
mod values;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fmt, io};

pub use differential::{Generator, compare};
pub use limits::{Scale, limits};
pub use mutation::{Target, mutate};
pub use sanitize::sanitize;
pub use tools::Tools;

/// What one run of an instrument saw.
#[derive(Default)]
pub struct Report {
    /// How many inputs ended in each way, or some other figure.
    pub counts: BTreeMap<String, u64>,
    pub findings: Vec<Finding>,
}

pub struct Finding {
    /// The seed or the name of the input.
    pub origin: String,
    pub fault: String,
    pub input: String,
}

impl Report {
    fn count(&mut self, what: &str) {
        *self.counts.entry(what.to_owned()).or_default() += 1;
    }

    fn find(&mut self, origin: impl fmt::Display, fault: impl fmt::Display, input: &str) {
        let (origin, fault) = (origin.to_string(), fault.to_string());
        self.findings.push(Finding { origin, fault, input: input.to_owned() });
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Finding { origin, fault, input } in &self.findings {
            writeln!(f, "--- {origin}: {fault}\n{input}")?;
        }
        self.counts.iter().try_for_each(|(what, count)| writeln!(f, "{count:>8}  {what}"))?;
        write!(f, "{:>8}  findings", self.findings.len())
    }
}

/// Every Riddle file under `directory`, in order.
fn programs(directory: &Path) -> io::Result<Vec<PathBuf>> {
    let pattern =
        format!("{}/**/*.rid", glob::Pattern::escape(&directory.canonicalize()?.to_string_lossy()));
    let found: Vec<_> = glob::glob(&pattern).map_err(io::Error::other)?.flatten().collect();
    match found.is_empty() {
        true => {
            Err(io::Error::other(format!("there are no programs under {}", directory.display())))
        }
        false => Ok(found),
    }
}

/// One of `items`, which must not be empty.
fn pick<'a, T>(random: &mut fastrand::Rng, items: &'a [T]) -> &'a T {
    &items[random.usize(..items.len())]
}
