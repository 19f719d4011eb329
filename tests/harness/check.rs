//! Compares the compiler's diagnostics with a case's marks, its snapshot and its fixes.

use std::collections::BTreeSet;
use std::fs;

use libtest_mimic::Failed;
use serde_json::Value;

use crate::case::{Case, same, snapshot};
use crate::process::{Scratch, execute, riddlec};

/// Every body of `std` is free of errors and warnings.
pub fn standard_library() -> Result<(), Failed> {
    let outcome = execute(riddlec().args(["--check-std", "--error-format", "short"]))?;
    same("`std` is not clean", "", &outcome.expect_status("riddlec", 0)?.stderr)
}

pub fn check(case: &Case) -> Result<(), Failed> {
    let scratch = Scratch::new()?;
    let mut command = case.compiler(&scratch)?;
    command
        .args(["--error-format", "json"])
        .args(case.has("escapes").then_some("--explain-escapes"));
    let outcome = execute(&mut command)?;
    let found: Result<Vec<Value>, _> = outcome.stderr.lines().map(serde_json::from_str).collect();
    let found =
        found.map_err(|_| format!("riddlec did not print only JSON\n{}", outcome.stderr))?;
    let rendered: String =
        found.iter().filter_map(|diagnostic| diagnostic["rendered"].as_str()).collect();
    let marks = marks(&case.text);
    compare_marks(case, &marks, &found).map_err(|problems| format!("{problems}\n{rendered}"))?;
    outcome.expect_status("riddlec", marks.iter().any(|mark| mark.level == "error").into())?;
    if let Some(path) =
        case.sibling("stderr").filter(|path| case.name.starts_with("ui/") || path.exists())
    {
        snapshot(&path, &without_std_positions(&rendered))?;
    }
    if case.has("fix") { apply_fixes(case, &found, &scratch) } else { Ok(()) }
}

/// A `//~` comment.
struct Mark<'a> {
    line: u64,
    level: &'static str,
    /// Any of these will do. Empty for a diagnostic that has no error code.
    codes: Vec<&'a str>,
}

fn marks(text: &str) -> Vec<Mark<'_>> {
    let mut marks = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        for comment in line.split("//~").skip(1) {
            let above = comment.bytes().take_while(|&byte| byte == b'^').count();
            let mut words = comment[above..].split_whitespace();
            let (level, codes) = match words.next() {
                Some("ERROR") => ("error", words.next().unwrap_or_default()),
                Some("WARN" | "WARNING") => ("warning", ""),
                Some("HEAP") => ("note", "E0200"),
                other => panic!("line {number}: unknown mark {other:?}"),
            };
            let codes = codes.split('|').filter(|code| is_error_code(code)).collect();
            marks.push(Mark { line: number - above as u64, level, codes });
        }
    }
    marks
}

fn is_error_code(word: &str) -> bool {
    word.len() == 5 && word.starts_with("E0")
}

fn compare_marks(case: &Case, marks: &[Mark], found: &[Value]) -> Result<(), String> {
    let warnings_marked = marks.iter().any(|mark| mark.level == "warning");
    let counts = |level| {
        level == "error"
            || level == "warning" && warnings_marked
            || level == "note" && case.has("escapes")
    };
    let mut unmet: BTreeSet<_> =
        (0..marks.len()).filter(|&index| counts(marks[index].level)).collect();
    let mut problems = String::new();
    for diagnostic in found {
        let level = diagnostic["level"].as_str().unwrap_or_default();
        let code = diagnostic["code"]["code"].as_str().filter(|code| is_error_code(code));
        let place = &diagnostic["spans"][0];
        // One that lies in another file is left to the snapshot.
        let Some(line) =
            place["line_start"].as_u64().filter(|_| place["file_name"] == case.file_name())
        else {
            continue;
        };
        let fits = |mark: &Mark| {
            (mark.line, mark.level) == (line, level)
                && code.map_or(mark.codes.is_empty(), |code| mark.codes.contains(&code))
        };
        unmet.retain(|&index| !fits(&marks[index]));
        if counts(level) && !marks.iter().any(fits) {
            problems += &format!("line {line}: unexpected {level} {}\n", code.unwrap_or_default());
        }
    }
    for Mark { line, level, codes } in unmet.into_iter().map(|index| &marks[index]) {
        problems += &format!("line {line}: missing {level} {}\n", codes.join("|"));
    }
    if problems.is_empty() { Ok(()) } else { Err(problems) }
}

/// Hides line numbers in `std`, which any edit there would change.
fn without_std_positions(rendered: &str) -> String {
    let mut in_std = false;
    let mut text = String::new();
    for line in rendered.trim_end().lines() {
        if line.trim_start().starts_with("--> ") || line.trim_start().starts_with("::: ") {
            in_std = line.contains("<std>");
        }
        match line.split_once(" |") {
            Some((gutter, rest)) if in_std && gutter.trim().parse::<u32>().is_ok() => {
                text += &format!("{} |{rest}", " ".repeat(gutter.len()));
            }
            None if in_std && line.contains("<std>") => {
                text += line.trim_end_matches(|c: char| c.is_ascii_digit() || c == ':');
            }
            _ => text += line,
        }
        text.push('\n');
    }
    text
}

/// Applies the first fix of each diagnostic. The result must match `NAME.fixed` and compile.
fn apply_fixes(case: &Case, found: &[Value], scratch: &Scratch) -> Result<(), Failed> {
    let is_fix = |child: &&Value| child["spans"][0]["suggested_replacement"].is_string();
    let fixes = found
        .iter()
        .filter_map(|diagnostic| diagnostic["children"].as_array()?.iter().find(is_fix));
    let edit = |span: &Value| {
        let offset = |key: &str| span[key].as_u64().map(|offset| offset as usize);
        Some((
            offset("byte_start")?..offset("byte_end")?,
            span["suggested_replacement"].as_str()?.to_owned(),
        ))
    };
    let mut edits: Vec<_> =
        fixes.filter_map(|fix| fix["spans"].as_array()).flatten().filter_map(edit).collect();
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let mut text = case.text.clone();
    edits
        .into_iter()
        .rev()
        .for_each(|(range, replacement)| text.replace_range(range, &replacement));
    let lines = text.lines().filter(|line| !line.starts_with("//@ fix"));
    let fixed: String = lines
        .flat_map(|line| [line.split("//~").next().unwrap_or(line).trim_end(), "\n"])
        .collect();
    snapshot(&case.sibling("fixed").ok_or("only a file can be fixed")?, &fixed)?;
    let path = scratch.path().join("fixed.rid");
    fs::write(&path, fixed)?;
    execute(riddlec().arg(path))?.expect_status("riddlec, after the fixes,", 0).map(drop)
}
