//! Holds the `unsafe` code of `std` to its two rules, by reading its formatted text.
//!
//! Each block says why it is sound. Each function that could pass a loan on either states its flows
//! with `#[flow]`, or is named by a `// Checks:` line above a must-reject function in `tests/std`.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

fn sources(directory: &Path, found: &mut Vec<(PathBuf, String)>) {
    for entry in fs::read_dir(directory).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            sources(&path, found);
        } else if path.extension().is_some_and(|extension| extension == "rid") {
            let text = fs::read_to_string(&path).unwrap();
            found.push((path, text));
        }
    }
}

fn sources_in(directory: &str) -> Vec<(PathBuf, String)> {
    let mut found = Vec::new();
    sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join(directory), &mut found);
    found
}

fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with("//")
}

/// Splits `text` at each `separator` that stands outside all brackets.
fn split_outside(text: &str, separator: char) -> Vec<String> {
    let (mut parts, mut depth) = (vec![String::new()], 0);
    for c in text.replace("->", "→").chars() {
        depth += i32::from("(<[".contains(c)) - i32::from(")>]".contains(c));
        if c == separator && depth == 0 {
            parts.push(String::new());
        } else {
            parts.last_mut().unwrap().push(c);
        }
    }
    parts
}

/// A function whose body has an `unsafe` block.
struct Function {
    /// `Type::name`, where a slice or a pointer is named by its module, as is no type at all.
    name: String,
    /// The header of its impl, if any.
    owner: String,
    signature: String,
    has_contract: bool,
}

impl Function {
    /// Whether more than one of its parameters and its result can hold a reference.
    fn can_pass_a_loan(&self) -> bool {
        let is_plain = |parameter: &str| {
            let bound = |name| format!("{parameter}: {name}");
            let both = format!("{} {}", self.owner, self.signature);
            ["Integer", "AtomicBits", "AtomicValue +"]
                .iter()
                .any(|name| both.contains(&bound(name)))
        };
        let is_parameter = |word: &str| word.len() == 1 && word != "N" && !is_plain(word);
        let is_generic = words(&self.owner).any(is_parameter);
        let holds = |part: &str| {
            part.contains('&')
                || words(part).any(|word| match word {
                    "self" | "Self" => is_generic,
                    _ => is_parameter(word) || word == "impl",
                })
        };
        let head = self.signature.split(" where ").next().unwrap();
        let parts = split_outside(head, '→');
        let (_, parameters) = parts[0].rsplit_once(">(").or(parts[0].split_once('(')).unwrap();
        let parameters = split_outside(parameters, ',');
        parameters.iter().chain(parts.get(1)).filter(|part| holds(part)).count() > 1
    }
}

fn module_name(path: &Path) -> &str {
    let stem = path.file_stem().unwrap();
    let name = if stem == "mod" { path.parent().unwrap().file_name().unwrap() } else { stem };
    name.to_str().unwrap()
}

fn unsafe_functions(path: &Path, text: &str) -> Vec<Function> {
    let lines: Vec<&str> = text.lines().collect();
    let mut functions = Vec::new();
    for (start, line) in lines.iter().enumerate() {
        let Some((before, after)) = line.split_once("fun ").filter(|_| !is_comment(line)) else {
            continue;
        };
        let length = lines[start..].iter().position(|line| line.ends_with(['{', '}', ';']));
        let Some(open) = length.map(|length| start + length) else { continue };
        let indent = &before[..before.len() - before.trim_start().len()];
        let body = lines[open..].iter().take_while(|line| **line != format!("{indent}}}"));
        if !lines[open].ends_with('{') || !body.into_iter().any(|line| line.contains("unsafe {")) {
            continue;
        }
        let above = lines[..start].iter().rev();
        let header = above.clone().find(|line| line.starts_with("impl") && !indent.is_empty());
        let owner = header.copied().unwrap_or_default();
        let self_type = split_outside(owner.rsplit(" for ").next().unwrap(), ' ').into_iter();
        let type_name =
            self_type.filter(|part| !part.starts_with(['i', '[', '*'])).find_map(|part| {
                words(&part)
                    .next()
                    .filter(|word| word.len() > 1 && *word != "dyn")
                    .map(str::to_owned)
            });
        let mut attributes = above.take_while(|line| line.trim_start().starts_with(['#', '/']));
        functions.push(Function {
            name: format!(
                "{}::{}",
                type_name.as_deref().unwrap_or(module_name(path)),
                words(after).next().unwrap()
            ),
            owner: owner.to_owned(),
            signature: lines[start..=open]
                .iter()
                .map(|line| line.trim())
                .collect::<Vec<_>>()
                .join(" "),
            has_contract: attributes.any(|line| line.contains("#[flow(")),
        });
    }
    functions
}

/// The names on the `// Checks:` lines of the functions that expect an error.
fn checked_names() -> BTreeSet<String> {
    let cases = sources_in("tests/std");
    let items = cases.iter().flat_map(|(_, text)| text.split("\n}\n"));
    let lines = items.filter(|item| item.contains("//~ ERROR")).flat_map(str::lines);
    let lists = lines.filter_map(|line| line.strip_prefix("// Checks: "));
    lists.flat_map(|list| list.split(", ")).map(str::to_owned).collect()
}

#[test]
fn every_unsafe_block_says_why_it_is_sound() {
    let mut bare = Vec::new();
    for (path, text) in sources_in("std") {
        let mut is_explained = false;
        for (index, line) in text.lines().enumerate() {
            if is_comment(line) {
                is_explained |= line.contains("// SAFETY: ");
            } else if line.contains("unsafe {") || line.starts_with("unsafe impl") {
                if !is_explained {
                    bare.push(format!("{}:{}", path.display(), index + 1));
                }
                // One comment serves a run of impls, but only one block.
                is_explained = is_explained && line.starts_with("unsafe impl");
            } else if line.is_empty() || line == "}" {
                is_explained = false;
            }
        }
    }
    assert!(bare.is_empty(), "these have no `// SAFETY:` comment: {bare:#?}");
}

#[test]
fn every_unsafe_function_has_its_flows_checked() {
    let (library, checked) = (sources_in("std"), checked_names());
    let all: Vec<_> =
        library.iter().flat_map(|(path, text)| unsafe_functions(path, text)).collect();
    let unchecked: BTreeSet<_> = all
        .iter()
        .filter(|function| function.can_pass_a_loan() && !function.has_contract)
        .map(|function| &function.name)
        .filter(|name| !checked.contains(*name))
        .collect();
    assert!(unchecked.is_empty(), "these need a `#[flow]` or a must-reject test: {unchecked:?}");
    let stale: Vec<_> =
        checked.iter().filter(|name| all.iter().all(|function| function.name != **name)).collect();
    assert!(stale.is_empty(), "these are checked, but use no `unsafe`: {stale:?}");
}
