//! No text crashes or hangs the parser.

use std::path::Path;

use riddle_base::Symbol;
use riddle_syntax::{Host, dump, lex};

use crate::sandbox::Sandbox;

#[test]
fn deep_nesting_gives_one_error_in_every_tool() {
    const DEPTH: usize = 20_000;
    let nest = |open: &str, inner: &str, close: &str| {
        format!("{}{inner}{}", open.repeat(DEPTH), close.repeat(DEPTH))
    };
    let values = [
        nest("(", "1", ")"),
        nest("[", "1", "]"),
        nest("[x -> ", "1", "]"),
        nest("{", "1", "}"),
        nest("-", "1", ""),
        nest("vec![", "1", "]"),
        nest("", "1", " + 1"),
        nest("", "1", ".abs()"),
        nest("if true {} else ", "{}", ""),
        format!("0 as {}", nest("Box<", "u8", ">")),
        format!("match 1 {{ {} => 1 }}", nest("&", "_", "")),
    ];
    let items = [
        nest("mod m {", "", "}"),
        nest("fun f() {", "", "}"),
        format!("use {};", nest("a::{", "b", "}")),
    ];
    for source in
        values.map(|value| format!("fun main() {{ let _ = {value}; }}")).into_iter().chain(items)
    {
        let sandbox = Sandbox::new(&[("deep.rid", &source)]);
        let run = sandbox.fails("riddlec deep.rid --error-format short").says("nested too deeply");
        assert_eq!(run.stderr.lines().count(), 1, "{source:.60}\n{:.500}", run.stderr);
        sandbox.fails("riddle fmt deep.rid").says("nested too deeply");
    }
}

#[test]
fn a_comment_does_not_swallow_lines_that_end_in_carriage_returns() {
    let sandbox = Sandbox::new(&[("old.rid", "// A comment.\rfun main() {}\r")]);
    sandbox.fails("riddlec old.rid").says("a carriage return alone does not end a line");
}

struct NoFiles;

impl Host for NoFiles {
    fn cfg(&self) -> &[(Symbol, Option<Symbol>)] {
        &[]
    }

    fn path(&self) -> &Path {
        "mutant.rid".as_ref()
    }

    fn read(&self, _: &Path) -> Result<&str, String> {
        Err("no such file".to_owned())
    }
}

#[test]
fn mutated_programs_parse_and_errors_stay_in_bounds() {
    let paths =
        ["tests/syntax/*.rid", "tests/ui/syntax/*.rid", "tests/ui/macros/*.rid"].map(glob::glob);
    let texts: Vec<_> = paths
        .into_iter()
        .flatten()
        .flatten()
        .map(|path| std::fs::read_to_string(path.unwrap()).unwrap())
        .collect();
    let random = &mut fastrand::Rng::with_seed(1);
    let rounds = std::env::var("RIDDLE_FUZZ_ROUNDS").map_or(3000, |rounds| rounds.parse().unwrap());
    for _ in 0..rounds {
        let text = mutate(
            &texts[random.usize(..texts.len())],
            &texts[random.usize(..texts.len())],
            random,
        );
        let errors = std::panic::catch_unwind(|| {
            let _ = (dump::ast(&text), dump::expanded(&text, &NoFiles));
            riddle_syntax::parse_source(&text).errors
        });
        for error in errors.unwrap_or_else(|_| panic!("the parser panicked on:\n{text}")) {
            let edits = error.fix.iter().flat_map(|(_, edits)| edits).map(|edit| edit.0);
            assert!(
                edits.chain([error.range]).all(|range| text.get(range.bytes()).is_some()),
                "{error:?}\n{text}"
            );
        }
    }
}

/// Replaces a few tokens or characters of `text` with nothing, or with tokens of `donor`.
fn mutate(text: &str, donor: &str, random: &mut fastrand::Rng) -> String {
    let (mut text, gifts) = (text.to_owned(), lex(donor).0.ranges);
    for _ in 0..random.usize(1..6) {
        let tokens = lex(&text).0.ranges;
        let mut place = tokens[random.usize(..tokens.len())].bytes();
        if random.bool() {
            place.start = text.floor_char_boundary(random.usize(place.start..=place.end));
        }
        let gift = if random.u8(..4) == 0 {
            ""
        } else {
            &donor[gifts[random.usize(..gifts.len())].bytes()]
        };
        text.replace_range(place, gift);
    }
    text
}
