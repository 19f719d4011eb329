//! Takes some cases through both compilers, and notes the first fault of each.

use std::collections::BTreeMap;
use std::io;

use super::source::{Source, outputs};
use super::{Build, Fault, Generator, Kind};
use crate::tools::Outcome;
use crate::twin::Language;
use crate::{Report, Tools};

/// The errors of `rustc` that Riddle must also give.
const SHARED_ERRORS: &[&str] =
    &["E0004", "E0381", "E0382", "E0384", "E0507", "E0508", "E0509", "E0594", "E0596"];
/// Those that inference or promotion may remove. Some of the kind have no code.
const LIFETIME_ERRORS: &[&str] = &[
    "", "E0373", "E0499", "E0500", "E0501", "E0502", "E0503", "E0505", "E0506", "E0510", "E0515",
    "E0521", "E0524", "E0597", "E0621", "E0713", "E0716",
];

/// For each case that Rust rejects, an error that Riddle must also give, if there is one.
type Rejections = BTreeMap<usize, Option<String>>;

fn has_code(message: &str, codes: &[&str]) -> bool {
    let code = message.strip_prefix("error[").and_then(|rest| rest.get(..5));
    codes.contains(&code.unwrap_or_default())
}

fn is_generators_fault(message: &str) -> bool {
    let is_syntax = message.starts_with("error: expected") || message.contains("delimiter");
    is_syntax || !has_code(message, SHARED_ERRORS) && !has_code(message, LIFETIME_ERRORS)
}

pub struct Batch<'a> {
    tools: &'a Tools,
    generator: Generator,
    cases: &'a [String],
    pub faults: BTreeMap<usize, Fault>,
}

impl<'a> Batch<'a> {
    pub fn new(tools: &'a Tools, generator: Generator, cases: &'a [String]) -> Self {
        Batch { tools, generator, cases, faults: BTreeMap::new() }
    }

    /// Compares the verdicts, and then the output of each of `builds`.
    pub fn judge(&mut self, builds: &[Build], report: &mut Report) -> io::Result<()> {
        let mut chosen: Vec<_> = (0..self.cases.len()).collect();
        let rejections = self.check_with_rustc(&mut chosen)?;
        let accepted = self.check(chosen.clone(), &rejections)?;
        for index in &chosen {
            report.count(match (rejections.contains_key(index), accepted.contains(index)) {
                (false, true) => "accepted by both",
                (false, false) => "accepted by Rust alone",
                (true, true) => "accepted by Riddle alone",
                (true, false) => "rejected by both",
            });
        }
        if accepted.is_empty() || builds.is_empty() {
            return Ok(());
        }
        let shared = accepted.iter().copied().filter(|it| !rejections.contains_key(it));
        let expected = self.run_rust(&shared.collect::<Vec<_>>())?;
        builds.iter().try_for_each(|&build| self.run_riddle(&accepted, build, &outputs(&expected)))
    }

    fn fail(&mut self, index: usize, kind: Kind, detail: impl Into<String>) {
        self.faults.entry(index).or_insert(Fault { kind, detail: detail.into() });
    }

    fn rustc(&self, chosen: &[usize], flag: &str) -> io::Result<(Source, Outcome)> {
        let source = Source::new(self.generator, self.cases, chosen, Language::Rust);
        self.tools.write("oracle.rs", &source.text)?;
        let arguments =
            ["oracle.rs", "--edition=2024", "--cap-lints=allow", "--error-format=short", flag];
        let rustc = std::env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
        Ok((source, self.tools.run(rustc, &arguments, &[])?))
    }

    /// Malformed cases are taken out of `chosen`.
    fn check_with_rustc(&mut self, chosen: &mut Vec<usize>) -> io::Result<Rejections> {
        loop {
            let (source, outcome) = self.rustc(chosen, "--emit=metadata")?;
            let (before, mut rejections) = (chosen.len(), Rejections::new());
            for (index, messages) in source.messages(&outcome, "error") {
                let index = index.ok_or_else(|| outcome.error("rustc"))?;
                if let Some(message) = messages.iter().find(|it| is_generators_fault(it)) {
                    self.fail(index, Kind::Malformed, *message);
                    chosen.retain(|&it| it != index);
                }
                let shared = messages.into_iter().find(|it| has_code(it, SHARED_ERRORS));
                rejections.insert(index, shared.map(str::to_owned));
            }
            // A malformed case can keep the borrow checker from running at all.
            if chosen.len() == before {
                return Ok(rejections);
            }
        }
    }

    fn run_rust(&self, chosen: &[usize]) -> io::Result<Outcome> {
        let (_, built) = self.rustc(chosen, "--emit=link")?;
        let outcome = if built.succeeded() { self.tools.run("./oracle", &[], &[])? } else { built };
        if outcome.succeeded() { Ok(outcome) } else { Err(outcome.error("the Rust twin")) }
    }

    /// Only checks, if there is no `build`.
    fn riddlec(&self, chosen: &[usize], build: Option<Build>) -> io::Result<(Source, Outcome)> {
        let source = Source::new(self.generator, self.cases, chosen, Language::Riddle);
        self.tools.write("subject.rid", &source.text)?;
        let mut arguments = vec!["subject.rid", "--error-format=short"];
        match build {
            Some(flags) => arguments.extend(flags.split(' ').chain(["-o", "subject"])),
            None => arguments.push("--explain-escapes"),
        }
        Ok((source, self.tools.tool("riddlec", &arguments)?))
    }

    /// Halves `suspects` down to a case on which the compiler fails.
    fn blame_crash(
        &mut self,
        mut suspects: &[usize],
        build: Option<Build>,
        mut detail: String,
    ) -> io::Result<()> {
        let failure = |chosen| -> io::Result<_> {
            let outcome = self.riddlec(chosen, build)?.1;
            let is_refused = build.is_some() && !outcome.succeeded();
            Ok(outcome.fault().or_else(|| is_refused.then(|| outcome.summary())))
        };
        if let Some(fault) = failure(&[])? {
            return Err(io::Error::other(format!("riddlec fails on the prelude: {fault}")));
        }
        while suspects.len() > 1 {
            let (first, second) = suspects.split_at(suspects.len() / 2);
            match failure(first)? {
                Some(fault) => (suspects, detail) = (first, fault),
                None => suspects = second,
            }
        }
        let culprit = *suspects.first().ok_or_else(|| io::Error::other(detail.clone()))?;
        self.fail(culprit, Kind::Crashed(build), detail);
        Ok(())
    }

    /// The cases that Riddle accepts.
    fn check(&mut self, mut chosen: Vec<usize>, rejections: &Rejections) -> io::Result<Vec<usize>> {
        loop {
            let (source, outcome) = self.riddlec(&chosen, None)?;
            if let Some(fault) = outcome.fault() {
                self.blame_crash(&chosen, None, fault)?;
                return Ok(Vec::new());
            }
            let errors = source.messages(&outcome, "error");
            if errors.contains_key(&None) || errors.is_empty() && !outcome.succeeded() {
                return Err(outcome.error("riddlec"));
            }
            let promotions = source.messages(&outcome, "note[E0200]");
            for (kind, found) in [(Kind::Rejected, &errors), (Kind::Promoted, &promotions)] {
                for (index, messages) in found {
                    if let Some(index) = index.filter(|it| !rejections.contains_key(it)) {
                        self.fail(index, kind, messages[0]);
                    }
                }
            }
            if errors.is_empty() {
                break;
            }
            chosen.retain(|&index| !errors.contains_key(&Some(index)));
        }
        for &index in &chosen {
            if let Some(Some(message)) = rejections.get(&index)
                && !lies_beyond_64_bits(message)
            {
                self.fail(index, Kind::Accepted, message);
            }
        }
        Ok(chosen)
    }

    fn run_riddle(
        &mut self,
        chosen: &[usize],
        build: Build,
        expected: &BTreeMap<usize, &str>,
    ) -> io::Result<()> {
        let (_, built) = self.riddlec(chosen, Some(build))?;
        if !built.succeeded() {
            return self.blame_crash(chosen, Some(build), built.summary());
        }
        let outcome = self.tools.run("./subject", &[], &[("RGC_STRESS", "1")])?;
        let mut printed = outputs(&outcome);
        if !outcome.succeeded() {
            let last = printed.pop_last().map_or(chosen[0], |last| last.0);
            self.fail(last, Kind::Misbehaved(build), outcome.summary());
        } else if let Some(&missing) = chosen.iter().find(|it| !printed.contains_key(it)) {
            self.fail(missing, Kind::Misbehaved(build), "it was never run");
        }
        for (index, text) in printed {
            if let Some(expected) = expected.get(&index).filter(|&&it| it != text) {
                self.fail(index, Kind::Misbehaved(build), first_difference(expected, text));
            }
        }
        Ok(())
    }
}

fn first_difference(expected: &str, found: &str) -> String {
    let mut pairs = expected.lines().chain(["the end"]).zip(found.lines().chain(["the end"]));
    let (expected, found) = pairs.find(|pair| pair.0 != pair.1).unwrap_or_default();
    format!("expected `{expected}`, found `{found}`")
}

/// Rustc wants a `match` to cover values of `isize` and `usize` that the target does not have.
fn lies_beyond_64_bits(message: &str) -> bool {
    message.contains("size::MAX..") || message.contains("..isize::MIN")
}
