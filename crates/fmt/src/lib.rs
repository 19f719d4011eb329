//! The source formatter.
//!
//! The syntax tree decides the layout, but the text comes from a cursor over the tokens, so every
//! token and comment is written exactly once and in order. `build` makes a document that holds
//! the possible line breaks, and `render` chooses among them.
//!
//! Invariant: only white space and optional commas change. [`format`] checks that before it answers.

mod build;
mod doc;
mod imports;
mod render;

use riddle_syntax::{SyntaxError, TokenKind, Tokens, lex, parse_source};

pub use imports::sort_imports;

/// The text in the standard style, or its syntax errors.
pub fn format(text: &str) -> Result<String, Vec<SyntaxError>> {
    let mut formatted = format_once(text)?;
    // Where a block comment belongs depends on the line breaks around it, which a pass may move.
    let passes = if formatted != text && text.contains("*/") { SETTLING_PASSES } else { 0 };
    for _ in 0..passes {
        match format_once(&formatted)? {
            again if again == formatted => break,
            again => formatted = again,
        }
    }
    Ok(formatted)
}

const SETTLING_PASSES: usize = 8;

fn format_once(text: &str) -> Result<String, Vec<SyntaxError>> {
    let file = parse_source(text);
    if !file.errors.is_empty() {
        return Err(file.errors);
    }
    let formatted = build::format_file(text, &file);
    if formatted == text {
        return Ok(formatted);
    }
    match first_change((text, &file.tokens), (&formatted, &lex(&formatted).0)) {
        None => Ok(formatted),
        Some(range) => {
            let message =
                "internal error: formatting would change this code, so it is left as it is"
                    .to_owned();
            Err(vec![SyntaxError { message, range, ..SyntaxError::default() }])
        }
    }
}

/// The first comment, or token other than a comma, that the new text does not have in its place.
fn first_change(old: (&str, &Tokens), new: (&str, &Tokens)) -> Option<riddle_base::TextRange> {
    let [mut before, mut after] = [old, new].map(|(text, tokens)| {
        let words =
            tokens.ranges.iter().zip(&tokens.kinds).filter(|(_, kind)| **kind != TokenKind::Comma);
        let comments = tokens.comments.iter().map(|comment| &comment.range);
        comments
            .chain(words.map(|(range, _)| range))
            .map(move |&range| (range, &text[range.bytes()]))
    });
    before
        .find(|&(_, text)| after.next().is_none_or(|(_, other)| other != text))
        .map(|(range, _)| range)
}
