//! On every source in the repository, as written and with its white space scrambled, formatting is
//! idempotent and keeps the tree and the comments.

use std::path::{Path, PathBuf};

use riddle_fmt::format;
use riddle_syntax::{TokenKind, lex, parse_source};

const EVERYWHERE: &[&str] = &["std", "tests", "examples", "bench", "crates"];

/// Enough for the slower tests, which put comments in every kind of place.
const SAMPLE: &[&str] = &["tests/conformance", "crates/fmt"];

fn sources(directories: &[&str]) -> Vec<(PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let root = glob::Pattern::escape(&root.to_string_lossy());
    let paths = directories
        .iter()
        .flat_map(|directory| glob::glob(&format!("{root}/{directory}/**/*.rid")).unwrap());
    let texts = paths
        .flatten()
        .filter_map(|path| Some((path.clone(), std::fs::read_to_string(path).ok()?)));
    texts.filter(|(_, text)| parse_source(text).errors.is_empty()).collect()
}

/// The tree without its positions, and the comments.
fn meaning(text: &str) -> (String, Vec<&str>) {
    let file = parse_source(text);
    assert_eq!(file.errors, []);
    let tree = format!("{:?}", file.ast);
    let tree = tree
        .split("Span {")
        .map(|piece| piece.split_once('}').map_or(piece, |(_, rest)| rest))
        .collect();
    (tree, file.tokens.comments.iter().map(|comment| &text[comment.range.bytes()]).collect())
}

/// Replaces each gap between tokens that holds no comment by what `gap` gives.
fn scramble(text: &str, mut gap: impl FnMut() -> &'static str) -> String {
    let tokens = lex(text).0;
    let mut scrambled = text[..tokens.ranges[0].end as usize].to_owned();
    for index in 1..tokens.ranges.len() {
        let (before, range) = (tokens.ranges[index - 1], tokens.ranges[index]);
        let old = &text[before.end as usize..range.start as usize];
        let is_fixed =
            !old.trim().is_empty() || old.is_empty() && tokens.kinds[index - 1] == TokenKind::Gt;
        scrambled += if is_fixed { old } else { gap() };
        scrambled += &text[range.bytes()];
    }
    scrambled
}

fn check(path: &Path, text: &str) {
    let path = path.display();
    let once = format(text).unwrap_or_else(|errors| {
        panic!("{path}: {:?}", &text[errors[0].range.bytes().start..].get(..200))
    });
    assert!(meaning(&once) == meaning(text), "{path}: the tree or the comments changed");
    let twice = format(&once).unwrap();
    if let Some(line) = once.lines().zip(twice.lines()).position(|(a, b)| a != b) {
        let [once, twice] = [&once, &twice].map(|text| {
            text.lines().skip(line.saturating_sub(3)).take(8).collect::<Vec<_>>().join("\n")
        });
        panic!("{path}: a second pass changed\n{once}\ninto\n{twice}");
    }
    assert_eq!(once.len(), twice.len(), "{path}");
}

#[test]
fn sources_as_written() {
    let sources = sources(EVERYWHERE);
    assert!(!sources.is_empty());
    sources.iter().for_each(|(path, text)| check(path, text));
}

#[test]
fn scrambled_white_space() {
    for (path, text) in sources(EVERYWHERE) {
        let mut random = fastrand::Rng::with_seed(text.len() as u64 + 1);
        check(
            &path,
            &scramble(&text, || random.choice([" ", "  ", "\n", "\t", "\n\n\n  ", " "]).unwrap()),
        );
    }
}

#[test]
fn line_comments_between_any_tokens() {
    for (path, text) in sources(SAMPLE) {
        let mut random = fastrand::Rng::with_seed(text.len() as u64 + 2);
        let gap = || match random.u8(..40) {
            0 => " // beside\n",
            1 => "\n// above\n",
            _ => " ",
        };
        check(&path, &scramble(&text, gap));
    }
}

#[test]
fn block_comments_between_any_tokens() {
    for (path, text) in sources(SAMPLE) {
        let mut random = fastrand::Rng::with_seed(text.len() as u64 + 3);
        let gap = || match random.u8(..60) {
            0 => " /* within */ ",
            1 => " /* beside */\n",
            2 => "\n/* before */ ",
            _ => " ",
        };
        check(&path, &scramble(&text, gap));
    }
}
