//! The entry points: a parsed file, and its bodies on demand.

use std::borrow::Cow;
use std::path::Path;

use riddle_base::{Span, Symbol};

use crate::ast::{Ast, Attr, Body, ExprId, ExprKind, ItemId, List};
use crate::expand::derived_body;
use crate::parser::Parser;
use crate::{Comment, CommentKind, SyntaxError, TokenKind, Tokens, lex};

/// What attributes and macros need to know beyond the text.
pub trait Host {
    /// The options that `#[cfg]` and `cfg!` see.
    fn cfg(&self) -> &[(Symbol, Option<Symbol>)];
    /// The path of the file being parsed.
    fn path(&self) -> &Path;
    /// The text of another file, for `include_str!`, or the reason why it cannot be read.
    fn read(&self, path: &Path) -> Result<&str, String>;
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SourceFile {
    pub tokens: Tokens,
    pub ast: Ast,
    /// The file's inner attributes.
    pub attrs: List<Attr>,
    pub items: List<ItemId>,
    /// In source order. Those of deferred bodies come with each [`ParsedBody`].
    pub errors: Vec<SyntaxError>,
}

/// A body's tree. Patterns and types of its signature stay in the file's [`Ast`].
pub struct ParsedBody<'a> {
    pub ast: Cow<'a, Ast>,
    pub expr: ExprId,
    /// Those that [`SourceFile::errors`] does not hold.
    pub errors: Vec<SyntaxError>,
    /// Whether any syntax error lies in it, wherever that is reported.
    pub has_errors: bool,
}

/// Parses for compilation: applies `#[cfg]` and `#[cfg_attr]`, expands macros and derives, and
/// defers bodies that declare no item.
pub fn parse(text: &str, host: &dyn Host) -> SourceFile {
    parse_with(text, Some(host))
}

/// Parses all of the text as it is written, expanding and removing nothing, for a formatter.
pub fn parse_source(text: &str) -> SourceFile {
    parse_with(text, None)
}

fn parse_with(text: &str, host: Option<&dyn Host>) -> SourceFile {
    let (tokens, mut errors) = lex(text);
    let mut parser = Parser::new(text, &tokens, host, 0);
    let (attrs, items) = parser.file();
    let ast = parser.ast;
    errors.extend(parser.errors);
    errors.sort_by_key(|error| error.range.start);
    SourceFile { tokens, ast, attrs, items, errors }
}

impl SourceFile {
    /// Parses or expands `body`. `text` and `host` are those that this file was parsed with.
    pub fn body(&self, text: &str, host: &dyn Host, body: Body) -> ParsedBody<'_> {
        match body {
            Body::Parsed { expr, has_errors } => {
                ParsedBody { ast: Cow::Borrowed(&self.ast), expr, errors: Vec::new(), has_errors }
            }
            Body::Deferred(span) => {
                let mut parser = Parser::new(text, &self.tokens, Some(host), span.lo);
                let expr = parser.deferred_body(span);
                let Parser { ast, errors, failures, .. } = parser;
                ParsedBody { ast: Cow::Owned(ast), expr, errors, has_errors: failures > 0 }
            }
            Body::Derived { derive, item, span } => {
                let (ast, expr) = derived_body(&self.ast, derive, item, span);
                let has_errors = self.ast[item].has_errors || ast[expr].kind == ExprKind::Error;
                ParsedBody { ast: Cow::Owned(ast), expr, errors: Vec::new(), has_errors }
            }
        }
    }

    /// The Markdown that documents the item, field or variant at `span`: `///` comments before
    /// and among its attributes, and a `//<` after it.
    pub fn docs(&self, text: &str, span: Span) -> String {
        let tokens = &self.tokens;
        let mut comments = tokens.comments_before(span.lo).to_vec();
        let mut pos = span.lo as usize;
        while tokens.kinds[pos..].starts_with(&[TokenKind::Pound, TokenKind::OpenBracket]) {
            pos = tokens.partners[pos + 1] as usize + 1;
            comments.extend(tokens.comments_before(pos as u32));
        }
        comments.retain(|comment| comment.kind == CommentKind::OuterDoc);
        let after =
            span.hi + u32::from(tokens.kinds.get(span.hi as usize) == Some(&TokenKind::Comma));
        let end = tokens.range(Span::new(after, after)).end as usize;
        comments.extend(tokens.comments_before(after).first().filter(|comment| {
            comment.kind == CommentKind::TrailingDoc
                && !text[end..comment.range.start as usize].contains('\n')
        }));
        markdown(text, comments.iter())
    }

    /// The `//!` comments from `token` on: 0 for the file, or the one after a module's `{`.
    pub fn inner_docs(&self, text: &str, token: u32) -> String {
        let comments = self.tokens.comments_before(token).iter();
        markdown(text, comments.filter(|comment| comment.kind == CommentKind::InnerDoc))
    }
}

/// The text of doc comments, without their markers and their common indentation.
fn markdown<'a>(text: &str, comments: impl Iterator<Item = &'a Comment>) -> String {
    let mut lines = Vec::new();
    for comment in comments {
        let (marker, body) = text[comment.range.bytes()].split_at(3);
        if marker.starts_with("//") {
            lines.push(body);
        } else {
            let body = body.strip_suffix("*/").unwrap_or(body).trim_end();
            lines.extend(
                body.lines().map(|line| line.trim_start().strip_prefix('*').unwrap_or(line)),
            );
        }
    }
    let indent = |line: &&str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let common = lines.iter().filter(|line| !line.trim().is_empty()).map(indent).min().unwrap_or(0);
    let lines: Vec<_> = lines.iter().map(|line| line.get(common..).unwrap_or_default()).collect();
    lines.join("\n").trim_matches('\n').to_owned()
}
