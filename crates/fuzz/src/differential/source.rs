//! Many cases as one program, each in a module of its own, and which case each message is about.

use std::collections::BTreeMap;

use super::Generator;
use crate::tools::Outcome;
use crate::twin::Language;

/// The messages about each case, by its index. `None` is for the prelude.
pub type Messages<'a> = BTreeMap<Option<usize>, Vec<&'a str>>;

pub struct Source {
    pub text: String,
    /// The first line of each case, and its index in the batch.
    starts: Vec<(usize, usize)>,
}

impl Source {
    pub fn new(
        generator: Generator,
        cases: &[String],
        chosen: &[usize],
        language: Language,
    ) -> Self {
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

    /// The messages, in short format, that start with `level`.
    pub fn messages<'a>(&self, outcome: &'a Outcome, level: &str) -> Messages<'a> {
        let mut by_case = Messages::new();
        for line in outcome.stderr.lines() {
            if let [_, number, _, message] = line.splitn(4, ':').collect::<Vec<_>>()[..]
                && let Ok(number) = number.parse()
                && message.trim_start().starts_with(level)
            {
                let before = &self.starts[..self.starts.partition_point(|start| start.0 <= number)];
                let case = before.last().map(|start| start.1);
                by_case.entry(case).or_default().push(message.trim_start());
            }
        }
        by_case
    }
}

/// What each case printed.
pub fn outputs(outcome: &Outcome) -> BTreeMap<usize, &str> {
    let parts = outcome.stdout.split("== case ").filter_map(|part| part.split_once('\n'));
    parts.filter_map(|(index, text)| Some((index.parse().ok()?, text))).collect()
}
