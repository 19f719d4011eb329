//! The entry points: a parsed file, and its bodies on demand.

use std::borrow::Cow;
use std::path::Path;

use riddle_base::{Span, Symbol};

use crate::ast::{Ast, Attr, Body, ExprId, ItemId, List};
use crate::{SyntaxError, Tokens};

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
    let _ = (text, host);
    SourceFile::default()
}

/// Parses all of the text as it is written, expanding and removing nothing, for a formatter.
pub fn parse_source(text: &str) -> SourceFile {
    let _ = text;
    SourceFile::default()
}

impl SourceFile {
    /// Parses or expands `body`. `text` and `host` are those that this file was parsed with.
    pub fn body(&self, text: &str, host: &dyn Host, body: Body) -> ParsedBody<'_> {
        let _ = (text, host, body);
        unimplemented!()
    }

    /// The Markdown that documents the item, field or variant at `span`: `///` comments before
    /// and among its attributes, and a `//<` after it.
    pub fn docs(&self, text: &str, span: Span) -> String {
        let _ = (text, span);
        unimplemented!()
    }

    /// The `//!` comments from `token` on: 0 for the file, or the one after a module's `{`.
    pub fn inner_docs(&self, text: &str, token: u32) -> String {
        let _ = (text, token);
        unimplemented!()
    }
}
