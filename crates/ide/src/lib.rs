//! Answers to an editor's questions, with no protocol.
//!
//! Every answer comes from the compiler's own queries, so it agrees with what a build reports.
//!
//! Invariants:
//! - Any byte offset of any text gets an answer, if only an empty one.
//! - One file may be compiled in several packages, as a library and its tests are. So two names
//!   mean the same thing when their declarations are at the same place.

mod completion;
mod describe;
mod diagnostics;
mod document;
mod highlight;
mod hints;
mod hover;
mod locals;
mod navigate;
mod occurrences;
mod rename;
mod signature;
mod symbols;

pub use completion::{Completion, completions};
pub use diagnostics::{check_file, check_program};
pub use document::{Document, Place, Program};
pub use highlight::{Highlight, highlights};
pub use hints::{Hint, HintKind, hints};
pub use hover::hover;
pub use navigate::{definition, implementations, references, references_in_file};
pub use rename::{Renaming, TextEdit, prepare_rename, rename};
pub use signature::{SignatureHelp, signature_help};
pub use symbols::{Kind, Outline, document_symbols, workspace_symbols};
