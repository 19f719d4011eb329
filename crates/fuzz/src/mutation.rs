//! Feeds the tools with real input whose tokens have been changed. A tool may accept or refuse it,
//! but not crash or hang, and the formatter must leave its own output alone.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use fastrand::Rng;

use crate::{Report, Tools, pick, programs};

const MANIFEST: &str = include_str!("manifest.toml");

/// What is put in, besides the input's own tokens.
const FRAGMENTS: &str = "( ) [ ] { } < > , ; : :: . .. ..= -> => = == & && | ! ? @ # * - + _ ' \" \\ /* */ // //< \
    r#\" b' 'a 0 1 -1 0x 1e999 340282366920938463463374607431768211456 '\\u{110000}' \u{feff} é \r \0 fun let mut \
    if else match loop while for in break continue return move as dyn impl trait struct enum type const static \
    unsafe extern mod use pub where self Self super crate true None Some () [] {} &mut &_ &[] vec![] str u8 f64 \
    [[bin]] [lib] [features] [dependencies] \"\" \"..\" \"*\"";

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Target {
    Parser,
    /// The whole check, and code generation for what passes it
    Check,
    Formatter,
    Manifest,
}

pub fn mutate(
    tools: &Tools,
    target: Target,
    corpus: &Path,
    seeds: impl Iterator<Item = u64>,
) -> io::Result<Report> {
    let inputs: Vec<String> = match target {
        Target::Manifest => vec![MANIFEST.to_owned()],
        _ => {
            programs(corpus)?.iter().filter_map(|path| std::fs::read_to_string(path).ok()).collect()
        }
    };
    let (mut report, mut seen) = (Report::default(), BTreeSet::new());
    for seed in seeds {
        let mut random = Rng::with_seed(seed);
        let input = pick(&mut random, &inputs);
        let mutant = mutant(&mut random, input, target);
        match target.try_input(tools, &mutant)? {
            Verdict::Accepted => report.count("accepted"),
            Verdict::Refused => report.count("refused"),
            Verdict::Fault(fault) if seen.insert(signature(&fault)) => {
                let input = shrink(tools, target, &mutant, &fault)?;
                report.find(format_args!("seed {seed}"), fault, &input);
            }
            Verdict::Fault(_) => report.count("met a fault that was already found"),
        }
    }
    Ok(report)
}

enum Verdict {
    Accepted,
    Refused,
    Fault(String),
}

/// What tells one fault from another: where the tool's own source panicked, or else the message.
fn signature(fault: &str) -> String {
    let position = fault.split_whitespace().find(|word| word.contains(".rs:"));
    position.unwrap_or_else(|| fault.lines().next().unwrap_or_default()).to_owned()
}

impl Target {
    fn try_input(self, tools: &Tools, input: &str) -> io::Result<Verdict> {
        let (file, tool, arguments): (_, _, &[&str]) = match self {
            Target::Parser => ("input.rid", "riddlec", &["input.rid", "--emit", "expanded"]),
            Target::Check => {
                ("input.rid", "riddlec", &["input.rid", "--emit", "obj", "-o", "input.o"])
            }
            Target::Formatter => ("input.rid", "riddle", &["fmt", "input.rid"]),
            Target::Manifest => {
                tools.write("src/main.rid", "fun main() {}\n")?;
                tools.write("src/lib.rid", "")?;
                tools.write("part/Clue.toml", "[package]\nname = \"part\"\n")?;
                tools.write("part/src/lib.rid", "")?;
                ("Clue.toml", "clue", &["metadata", "--offline"])
            }
        };
        tools.write(file, input)?;
        let outcome = tools.tool(tool, arguments)?;
        Ok(match outcome.fault() {
            Some(fault) => Verdict::Fault(fault),
            None if self == Target::Formatter => {
                check_formatting(tools, input, outcome.succeeded())?
            }
            None if outcome.succeeded() => Verdict::Accepted,
            None => Verdict::Refused,
        })
    }
}

fn check_formatting(tools: &Tools, input: &str, succeeded: bool) -> io::Result<Verdict> {
    let output = std::fs::read_to_string(tools.path("input.rid"))?;
    let words = |text: &str| {
        let mut letters: Vec<char> = text.chars().filter(|it| it.is_alphanumeric()).collect();
        letters.sort_unstable();
        letters
    };
    let fault = match succeeded {
        false if output == input => return Ok(Verdict::Refused),
        false => "it changed a file that it refused",
        true if words(input) != words(&output) => "it lost or added text",
        true if !tools.tool("riddle", &["fmt", "--check", "input.rid"])?.succeeded() => {
            "it is not idempotent"
        }
        true => return Ok(Verdict::Accepted),
    };
    Ok(Verdict::Fault(fault.to_owned()))
}

/// Words, runs of white space, and single other characters.
fn tokens(text: &str) -> Vec<&str> {
    let class = |it: char| (it.is_alphanumeric() || it == '_', it.is_whitespace());
    let (mut tokens, mut rest) = (Vec::new(), text);
    while let Some(first) = rest.chars().next() {
        let length = match class(first) {
            (false, false) => first.len_utf8(),
            kind => rest.find(|it| class(it) != kind).unwrap_or(rest.len()),
        };
        let (token, after) = rest.split_at(length);
        tokens.push(token);
        rest = after;
    }
    tokens
}

fn mutant(random: &mut Rng, input: &str, target: Target) -> String {
    let fragments: Vec<_> = FRAGMENTS.split(' ').collect();
    let mut tokens = tokens(input);
    // Whatever a name is replaced by, the program still parses, and so reaches the later stages.
    let renames = if target == Target::Check { 14 } else { 2 };
    for _ in 0..random.usize(1..=3) {
        let Some(at) = random.choice(0..tokens.len()) else { break };
        let end = tokens.len().min(at + random.usize(1..12));
        match random.u32(..8 + renames) {
            0 => drop(tokens.remove(at)),
            1 => drop(tokens.drain(at..end)),
            2 => tokens.insert(at, *pick(random, &fragments)),
            3 => tokens[at] = *pick(random, &fragments),
            4 => tokens.insert(at, *pick(random, &[" /* note */ ", " // note\n", "\n\n", "\r\n"])),
            5 => {
                let (copy, to) = (tokens[at..end].to_vec(), random.usize(..tokens.len()));
                tokens.splice(to..to, copy);
            }
            6 if random.bool() => tokens.truncate(at),
            6 | 7 => move_line(random, &mut tokens),
            _ => rename(random, &mut tokens),
        }
    }
    tokens.concat()
}

fn move_line(random: &mut Rng, tokens: &mut Vec<&str>) {
    let mut lines: Vec<_> = tokens.split_inclusive(|token| token.contains('\n')).collect();
    let Some(from) = random.choice(0..lines.len()) else { return };
    let line = if random.bool() { lines[from] } else { lines.remove(from) };
    lines.insert(random.usize(..=lines.len()), line);
    *tokens = lines.concat();
}

/// Replaces a name or number by another that starts with the same kind of character.
fn rename(random: &mut Rng, tokens: &mut [&str]) {
    let is_keyword = |token: &str| {
        token.starts_with(char::is_lowercase) && FRAGMENTS.split(' ').any(|it| it == token)
    };
    let kind = |token: &str| {
        let first = token.chars().next().filter(|it| it.is_alphanumeric() && !is_keyword(token))?;
        Some((first.is_uppercase(), first.is_numeric()))
    };
    let names: Vec<_> = (0..tokens.len()).filter_map(|at| Some((at, kind(tokens[at])?))).collect();
    let Some(&(at, wanted)) = random.choice(&names) else { return };
    let alike: Vec<_> = names.iter().filter(|name| name.1 == wanted).collect();
    tokens[at] = tokens[pick(random, &alike).0];
}

/// Removes ever shorter runs of lines, and then of tokens, for as long as the fault stays.
fn shrink(tools: &Tools, target: Target, input: &str, fault: &str) -> io::Result<String> {
    const MAX_TRIES: usize = 600;
    let (mut text, mut tries) = (input.to_owned(), 0);
    for by_line in [true, false] {
        let mut parts: Vec<_> =
            if by_line { text.split_inclusive('\n').collect() } else { tokens(&text) };
        let mut size = parts.len() / 2;
        while size > 0 && !fault.starts_with("it ran for") && !fault.contains("time limit") {
            let mut start = 0;
            while start < parts.len() && tries < MAX_TRIES {
                tries += 1;
                let smaller = [&parts[..start], &parts[parts.len().min(start + size)..]].concat();
                match target.try_input(tools, &smaller.concat())? {
                    Verdict::Fault(found) if signature(&found) == signature(fault) => {
                        parts = smaller
                    }
                    _ => start += size.div_ceil(3),
                }
            }
            size = size * 2 / 3;
        }
        text = parts.concat();
    }
    Ok(text)
}
