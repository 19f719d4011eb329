//! Text to tokens and flat syntax trees, with error recovery and the built-in macros.
//!
//! Invariants:
//! - Any text gives a tree. What cannot be parsed becomes an `Error` node and a [`SyntaxError`].
//! - No tree is deeper than a fixed limit, so later passes may recurse over it.
//! - Nothing here knows of queries or the file system; a [`Host`] answers what macros ask.

pub mod ast;
pub mod dump;
mod error;
mod expand;
mod file;
mod lexer;
mod literal;
mod parser;
mod token;

pub use error::SyntaxError;
pub use expand::MACROS;
pub use file::{Host, ParsedBody, SourceFile, parse, parse_source};
pub use lexer::lex;
pub use token::{Comment, CommentKind, TokenKind, Tokens};
