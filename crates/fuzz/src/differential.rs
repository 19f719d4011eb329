//! Compares Riddle with `rustc` on random programs.
//!
//! - What Rust accepts, Riddle accepts with no promotion, and prints the same in both profiles.
//! - What Rust rejects for a move, for mutability or for a pattern, Riddle rejects.
//! - What only Riddle accepts passes its own checks, with freed memory poisoned.
//!
//! Starting a compiler costs far more than one small case, so many cases share a file, each in a
//! module of its own. A case that fails is shrunk the same way: its variants are one more batch.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;

use crate::tools::Outcome;
use crate::twin::{Language, reductions};
use crate::{Finding, Report, Tools, borrows, values};

const BATCH: usize = 200;

/// The errors of `rustc` that Riddle must also give.
const SHARED_ERRORS: &[&str] =
    &["E0004", "E0381", "E0382", "E0384", "E0507", "E0508", "E0509", "E0594", "E0596"];
/// Those that inference or promotion may remove. Some of the kind have no code.
const LIFETIME_ERRORS: &[&str] = &[
    "", "E0373", "E0499", "E0500", "E0501", "E0502", "E0503", "E0505", "E0506", "E0510", "E0515",
    "E0521", "E0524", "E0597", "E0621", "E0713", "E0716",
];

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
            Generator::Borrows => include_str!("borrows/prelude.twin"),
            Generator::Values => include_str!("values/prelude.twin"),
        }
    }

    /// The whole Riddle program of one seed.
    pub fn program(self, seed: u64) -> String {
        Source::new(self, &[self.case(seed)], &[0], Language::Riddle).text
    }
}

/// Stops at the first fault, which would most likely be the cause of the next ones too.
pub fn compare(tools: &Tools, generator: Generator, seeds: Range<u64>) -> io::Result<Report> {
    let mut report = Report::default();
    for seeds in seeds.collect::<Vec<_>>().chunks(BATCH) {
        let cases: Vec<_> = seeds.iter().map(|&seed| generator.case(seed)).collect();
        let mut batch = Batch::new(tools, generator, &cases);
        batch.judge(&mut report)?;
        if let Some((index, fault)) = batch.faults.pop_first() {
            let (case, fault) = shrink(tools, generator, cases[index].clone(), fault)?;
            let origin = format!("seed {}", seeds[index]);
            let fault = format!("{}: {}", fault.kind, fault.detail);
            report.findings.push(Finding { origin, fault, input: Language::Riddle.render(&case) });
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
    while fault.kind != MALFORMED {
        let mut variants = reductions(&case);
        let mut batch = Batch::new(tools, generator, &variants);
        batch.wanted = Some(fault.kind);
        batch.judge(&mut Report::default())?;
        let Some((index, same)) = batch.faults.into_iter().find(|it| it.1.kind == fault.kind)
        else {
            break;
        };
        (case, fault) = (variants.swap_remove(index), same);
    }
    Ok((case, fault))
}

const MALFORMED: &str = "the generator wrote a malformed program";
const REJECTED: &str = "Rust accepts this, but Riddle does not";
const PROMOTED: &str = "Rust accepts this, but Riddle promotes";
const ACCEPTED: &str = "Riddle accepts this, but must not";
const CRASHED: &str = "the compiler fails";
const DEBUG: &str = "the debug build goes wrong";
const RELEASE: &str = "the release build goes wrong";

struct Fault {
    kind: &'static str,
    detail: String,
}

/// Some cases of a batch as one program.
struct Source {
    text: String,
    /// The first line of each case, and its index in the batch.
    starts: Vec<(usize, usize)>,
}

impl Source {
    fn new(generator: Generator, cases: &[String], chosen: &[usize], language: Language) -> Source {
        let mut twin = generator.prelude().to_owned();
        let (mut starts, mut line) = (Vec::new(), twin.lines().count() + 1);
        for &index in chosen {
            let module = format!("mod case{index} {{‹ use super::*;›\n{}}}\n", cases[index]);
            starts.push((line, index));
            line += module.lines().count();
            twin += &module;
        }
        twin += "fun main() {\n";
        twin.extend(
            chosen.iter().map(|index| format!("    run_case({index}, case{index}::run);\n")),
        );
        Source { text: language.render(&(twin + "}\n")), starts }
    }

    /// The messages of this `level` in short format, by case. `None` is for the prelude.
    fn messages<'a>(
        &self,
        outcome: &'a Outcome,
        level: &str,
    ) -> BTreeMap<Option<usize>, Vec<&'a str>> {
        let mut by_case = BTreeMap::<_, Vec<_>>::new();
        for line in outcome.stderr.lines() {
            if let [_, number, _, message] = line.splitn(4, ':').collect::<Vec<_>>()[..]
                && let Ok(number) = number.parse()
                && message.trim_start().starts_with(level)
            {
                let before = &self.starts[..self.starts.partition_point(|start| start.0 <= number)];
                by_case
                    .entry(before.last().map(|start| start.1))
                    .or_default()
                    .push(message.trim_start());
            }
        }
        by_case
    }
}

fn code_of(message: &str) -> &str {
    message.strip_prefix("error[").and_then(|rest| rest.get(..5)).unwrap_or_default()
}

/// What each case printed.
fn outputs(outcome: &Outcome) -> BTreeMap<usize, &str> {
    let parts = outcome.stdout.split("== case ").filter_map(|part| part.split_once('\n'));
    parts.filter_map(|(index, text)| Some((index.parse().ok()?, text))).collect()
}

struct Batch<'a> {
    tools: &'a Tools,
    generator: Generator,
    cases: &'a [String],
    /// When shrinking, the kind of fault that is looked for.
    wanted: Option<&'static str>,
    faults: BTreeMap<usize, Fault>,
}

impl<'a> Batch<'a> {
    fn new(tools: &'a Tools, generator: Generator, cases: &'a [String]) -> Self {
        Batch { tools, generator, cases, wanted: None, faults: BTreeMap::new() }
    }

    fn fail(&mut self, index: usize, kind: &'static str, detail: impl Into<String>) {
        self.faults.entry(index).or_insert(Fault { kind, detail: detail.into() });
    }

    fn judge(&mut self, report: &mut Report) -> io::Result<()> {
        let mut chosen: Vec<_> = (0..self.cases.len()).collect();
        let rust_errors = self.rust_errors(&mut chosen)?;
        let accepted = self.check(chosen.clone(), &rust_errors)?;
        for index in &chosen {
            report.count(match (rust_errors.contains_key(index), accepted.contains(index)) {
                (false, true) => "accepted by both",
                (false, false) => "accepted by Rust alone",
                (true, true) => "accepted by Riddle alone",
                (true, false) => "rejected by both",
            });
        }
        if accepted.is_empty() || matches!(self.wanted, Some(REJECTED | PROMOTED | ACCEPTED)) {
            return Ok(());
        }
        let shared: Vec<_> =
            accepted.iter().copied().filter(|it| !rust_errors.contains_key(it)).collect();
        let expected = self.run_rust(&shared)?;
        for (kind, flags) in [(DEBUG, &[][..]), (RELEASE, &["-O"])] {
            if self.wanted.is_none_or(|wanted| wanted == kind || wanted == CRASHED) {
                self.run_riddle(&accepted, kind, flags, &outputs(&expected))?;
            }
        }
        Ok(())
    }

    fn rustc(&self, chosen: &[usize], flag: &str) -> io::Result<(Source, Outcome)> {
        let source = Source::new(self.generator, self.cases, chosen, Language::Rust);
        self.tools.write("oracle.rs", &source.text)?;
        let arguments =
            ["oracle.rs", "--edition=2024", "--cap-lints=allow", "--error-format=short", flag];
        let rustc = std::env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
        Ok((source, self.tools.run(rustc, &arguments, &[])?))
    }

    /// The errors of each case that Rust rejects. Malformed cases are taken out of `chosen`.
    fn rust_errors(&mut self, chosen: &mut Vec<usize>) -> io::Result<BTreeMap<usize, Vec<String>>> {
        let is_expected =
            |message: &&str| [SHARED_ERRORS, LIFETIME_ERRORS].concat().contains(&code_of(message));
        loop {
            let (source, outcome) = self.rustc(chosen, "--emit=metadata")?;
            let (before, mut errors) = (chosen.len(), BTreeMap::new());
            for (index, messages) in source.messages(&outcome, "error") {
                let index = index
                    .ok_or_else(|| io::Error::other(format!("rustc: {}", outcome.summary())))?;
                let is_syntax = |message: &&str| {
                    message.starts_with("error: expected") || message.contains("delimiter")
                };
                if let Some(message) = messages.iter().find(|it| !is_expected(it) || is_syntax(it))
                {
                    self.fail(index, MALFORMED, *message);
                    chosen.retain(|&it| it != index);
                }
                errors.insert(index, messages.into_iter().map(str::to_owned).collect());
            }
            // A malformed case can keep the borrow checker from running at all.
            if chosen.len() == before {
                return Ok(errors);
            }
        }
    }

    fn run_rust(&self, chosen: &[usize]) -> io::Result<Outcome> {
        let (_, built) = self.rustc(chosen, "--emit=link")?;
        let outcome = if built.succeeded() { self.tools.run("./oracle", &[], &[])? } else { built };
        match outcome.succeeded() {
            true => Ok(outcome),
            false => Err(io::Error::other(format!("the Rust twin fails: {}", outcome.summary()))),
        }
    }

    fn riddlec(&self, chosen: &[usize], flags: &[&str]) -> io::Result<(Source, Outcome)> {
        let source = Source::new(self.generator, self.cases, chosen, Language::Riddle);
        self.tools.write("subject.rid", &source.text)?;
        Ok((
            source,
            self.tools
                .tool("riddlec", &[&["subject.rid", "--error-format=short"], flags].concat())?,
        ))
    }

    /// Halves `chosen` down to a case on which the compiler fails, and takes that out.
    fn blame_crash(
        &mut self,
        chosen: &mut Vec<usize>,
        flags: &[&str],
        mut detail: String,
    ) -> io::Result<()> {
        if let Some(fault) = self.riddlec(&[], flags)?.1.fault() {
            return Err(io::Error::other(format!("riddlec fails on the prelude: {fault}")));
        }
        let mut suspects = &chosen[..];
        while suspects.len() > 1 {
            let (first, second) = suspects.split_at(suspects.len() / 2);
            let outcome = self.riddlec(first, flags)?.1;
            match outcome.fault().or_else(|| {
                (flags.contains(&"-o") && !outcome.succeeded()).then(|| outcome.summary())
            }) {
                Some(fault) => (suspects, detail) = (first, fault),
                None => suspects = second,
            }
        }
        let culprit = *suspects.first().ok_or_else(|| io::Error::other(detail.clone()))?;
        self.fail(culprit, CRASHED, detail);
        chosen.retain(|&it| it != culprit);
        Ok(())
    }

    /// The cases that Riddle accepts.
    fn check(
        &mut self,
        mut chosen: Vec<usize>,
        rust_errors: &BTreeMap<usize, Vec<String>>,
    ) -> io::Result<Vec<usize>> {
        let flags = ["--explain-escapes"];
        loop {
            let (source, outcome) = self.riddlec(&chosen, &flags)?;
            if let Some(fault) = outcome.fault() {
                self.blame_crash(&mut chosen, &flags, fault)?;
                return Ok(Vec::new());
            }
            let errors = source.messages(&outcome, "error");
            if errors.contains_key(&None) || errors.is_empty() && !outcome.succeeded() {
                return Err(io::Error::other(format!("riddlec: {}", outcome.summary())));
            }
            for (kind, found) in
                [(REJECTED, &errors), (PROMOTED, &source.messages(&outcome, "note[E0200]"))]
            {
                for (index, messages) in found {
                    index
                        .filter(|it| !rust_errors.contains_key(it))
                        .into_iter()
                        .for_each(|it| self.fail(it, kind, messages[0]));
                }
            }
            if errors.is_empty() {
                break;
            }
            chosen.retain(|&index| !errors.contains_key(&Some(index)));
        }
        for (&index, messages) in rust_errors.iter().filter(|it| chosen.contains(it.0)) {
            if let Some(message) = messages.iter().find(|it| SHARED_ERRORS.contains(&code_of(it))) {
                self.fail(index, ACCEPTED, message);
            }
        }
        Ok(chosen)
    }

    fn run_riddle(
        &mut self,
        chosen: &[usize],
        kind: &'static str,
        flags: &[&str],
        expected: &BTreeMap<usize, &str>,
    ) -> io::Result<()> {
        let flags = [flags, &["-o", "subject"]].concat();
        let (_, built) = self.riddlec(chosen, &flags)?;
        if !built.succeeded() {
            return self.blame_crash(&mut chosen.to_vec(), &flags, built.summary());
        }
        let outcome = self.tools.run("./subject", &[], &[("RGC_STRESS", "1")])?;
        let mut printed = outputs(&outcome);
        if !outcome.succeeded() {
            let last = printed.pop_last().map_or(chosen[0], |last| last.0);
            self.fail(last, kind, outcome.summary());
        }
        for (index, text) in printed {
            if let Some(expected) = expected.get(&index).filter(|&&it| it != text) {
                let pairs =
                    expected.lines().chain(["the end"]).zip(text.lines().chain(["the end"]));
                let (wanted, found) =
                    pairs.into_iter().find(|pair| pair.0 != pair.1).unwrap_or_default();
                self.fail(index, kind, format!("expected `{wanted}`, found `{found}`"));
            }
        }
        Ok(())
    }
}
