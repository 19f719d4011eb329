//! The code blocks of doc comments, as programs.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use riddle_base::{Db, DefId, DefKind, Package};
use riddle_hir::{docs, members, package_items};

pub struct Example {
    pub item: DefId,
    /// Counts the examples of the item from 1.
    pub number: usize,
    pub program: String,
    pub expectation: Expectation,
    pub is_ignored: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Expectation {
    Runs,
    Panics,
    Compiles,
    Fails,
}

/// What the words after an opening fence ask for, and whether the block is to be ignored. `None` if
/// it is in another language.
pub(crate) fn read_fence(words: &str) -> Option<(Expectation, bool)> {
    let (mut expectation, mut is_ignored) = (Expectation::Runs, false);
    for word in words.split([',', ' ']) {
        match word {
            "" | "riddle" => {}
            "ignore" => is_ignored = true,
            "no_run" => expectation = Expectation::Compiles,
            "should_panic" => expectation = Expectation::Panics,
            "compile_fail" => expectation = Expectation::Fails,
            _ => return None,
        }
    }
    Some((expectation, is_ignored))
}

/// The code of a line that starts with `# `, which is compiled but not shown.
pub(crate) fn hidden(line: &str) -> Option<&str> {
    let rest = line.trim_start().strip_prefix('#')?;
    rest.chars().next().is_none_or(char::is_whitespace).then_some(rest)
}

/// Those of every item of `package`, in the order of the source.
pub fn examples(db: &dyn Db, package: Package) -> Vec<Example> {
    let with_variants = |&item: &DefId| {
        let variants = if item.kind() == DefKind::Enum { members(db, item) } else { &[] };
        std::iter::once(item).chain(variants.iter().copied())
    };
    let items = package_items(db, package).iter().flat_map(with_variants);
    items.flat_map(|item| examples_in(item, &docs(db, item))).collect()
}

fn examples_in(item: DefId, text: &str) -> Vec<Example> {
    let (mut examples, mut fence, mut code) = (Vec::new(), None, String::new());
    for event in Parser::new(text) {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(words))) => {
                fence = read_fence(&words)
            }
            Event::Text(text) if fence.is_some() => code += &text,
            Event::End(TagEnd::CodeBlock) if let Some((expectation, is_ignored)) = fence.take() => {
                let (number, program) = (examples.len() + 1, program(&std::mem::take(&mut code)));
                examples.push(Example { item, number, program, expectation, is_ignored });
            }
            _ => {}
        }
    }
    examples
}

/// Statements become the body of a `main`. Those that end in `Ok(())` may use `?`.
fn program(code: &str) -> String {
    let code: String =
        code.split_inclusive('\n').map(|line| hidden(line).unwrap_or(line)).collect();
    match code.trim_end() {
        _ if code.contains("fun main(") => code,
        end if end.ends_with("(())") => {
            format!("fun main() {{ ([ -> {{\n{code}}}])().unwrap() }}\n")
        }
        _ => format!("fun main() {{\n{code}}}\n"),
    }
}
