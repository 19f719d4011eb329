//! Compares Riddle with `rustc` on random programs.
//!
//! - What Rust accepts, Riddle accepts with no promotion, and prints the same however it is built.
//! - What Rust rejects for a move, for mutability or for a pattern, Riddle rejects.
//! - What only Riddle accepts passes its own checks, with freed memory and ended locals poisoned.
//!
//! Starting a compiler costs far more than one small case, so many cases share a file. A case that
//! fails is shrunk the same way: its variants are one more batch.

mod batch;
mod source;

use std::ops::Range;
use std::{fmt, io};

use crate::twin::{Language, reductions};
use crate::{Report, Tools, borrows, values};
use batch::Batch;
use source::Source;

/// The flags of one way to build a program.
type Build = &'static str;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Generator {
    /// Moves, borrows and escapes
    Borrows,
    /// Arithmetic, layout, patterns and control flow
    Values,
}

impl Generator {
    fn case(self, seed: u64) -> String {
        match self {
            Generator::Borrows => borrows::case(seed),
            Generator::Values => values::case(seed),
        }
    }

    fn prelude(self) -> &'static str {
        match self {
            Generator::Borrows => include_str!("../borrows/prelude.twin"),
            Generator::Values => include_str!("../values/prelude.twin"),
        }
    }

    /// As many as the C compiler gets through well within its time limit.
    fn batch_size(self) -> usize {
        match self {
            Generator::Borrows => 1000,
            Generator::Values => 200,
        }
    }

    fn builds(self) -> &'static [Build] {
        match self {
            Generator::Borrows => &["--poison-stack", "-O --backend=c"],
            Generator::Values => &[
                "--backend=cranelift",
                "--backend=c",
                "--backend=llvm",
                "-O",
                "-O --backend=cranelift",
                "-O --backend=c",
                "-O --backend=llvm",
            ],
        }
    }

    /// The whole Riddle program of one seed.
    pub fn program(self, seed: u64) -> String {
        Source::new(self, &[self.case(seed)], &[0], Language::Riddle).text
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Malformed,
    Rejected,
    Promoted,
    Accepted,
    /// In this build, or else in the check.
    Crashed(Option<Build>),
    Misbehaved(Build),
}

struct Fault {
    kind: Kind,
    detail: String,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            Kind::Malformed => write!(f, "the generator wrote a malformed program"),
            Kind::Rejected => write!(f, "Rust accepts this, but Riddle does not"),
            Kind::Promoted => write!(f, "Rust accepts this, but Riddle promotes"),
            Kind::Accepted => write!(f, "Riddle accepts this, but must not"),
            Kind::Crashed(None) => write!(f, "the check fails"),
            Kind::Crashed(Some(build)) => write!(f, "the build with `{build}` fails"),
            Kind::Misbehaved(build) => write!(f, "built with `{build}`, it goes wrong"),
        }?;
        write!(f, ": {}", self.detail)
    }
}

/// Stops at the first fault, which would most likely be the cause of the next ones too.
pub fn compare(tools: &Tools, generator: Generator, seeds: Range<u64>) -> io::Result<Report> {
    let has_clang = tools.clang()?.is_some();
    let (builds, left_out): (Vec<Build>, Vec<Build>) =
        generator.builds().iter().partition(|build| has_clang || !build.contains("llvm"));
    let mut report = Report::default();
    left_out.iter().for_each(|_| report.count("builds left out, as there is no Clang"));
    for seeds in seeds.collect::<Vec<_>>().chunks(generator.batch_size()) {
        let cases: Vec<_> = seeds.iter().map(|&seed| generator.case(seed)).collect();
        let mut batch = Batch::new(tools, generator, &cases);
        batch.judge(&builds, &mut report)?;
        if let Some((index, fault)) = batch.faults.pop_first() {
            let (case, fault) = shrink(tools, generator, cases[index].clone(), fault)?;
            let input = Language::Riddle.render(&case);
            report.find(format_args!("seed {}", seeds[index]), fault, &input);
            break;
        }
    }
    Ok(report)
}

fn shrink(
    tools: &Tools,
    generator: Generator,
    mut case: String,
    mut fault: Fault,
) -> io::Result<(String, Fault)> {
    let build = match fault.kind {
        Kind::Malformed => return Ok((case, fault)),
        Kind::Crashed(build) => build,
        Kind::Misbehaved(build) => Some(build),
        Kind::Rejected | Kind::Promoted | Kind::Accepted => None,
    };
    loop {
        let mut variants = reductions(&case);
        let mut batch = Batch::new(tools, generator, &variants);
        batch.judge(build.as_slice(), &mut Report::default())?;
        match batch.faults.into_iter().find(|it| it.1.kind == fault.kind) {
            Some((index, same)) => (case, fault) = (variants.swap_remove(index), same),
            None => return Ok((case, fault)),
        }
    }
}
