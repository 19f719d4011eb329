//! What goes wrong with a project, as diagnostics.

use std::io;
use std::path::Path;

use riddle_diagnostics::{Code, Diagnostic, Severity};

/// At least one error, and any warnings that came with it.
#[derive(Debug)]
pub struct Problems(pub Vec<Diagnostic>);

pub type Result<T = (), E = Problems> = std::result::Result<T, E>;

impl From<Diagnostic> for Problems {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

impl Problems {
    /// Describes a failure to `verb` the file at `path`.
    pub fn io<'a>(verb: &'a str, path: &'a Path) -> impl FnOnce(io::Error) -> Self + 'a {
        move |cause| failure(format!("cannot {verb} `{}`: {cause}", path.display())).into()
    }
}

/// An error that has no code.
pub fn failure(message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(Severity::Error, message)
}

fn coded(number: u16, severity: Severity, message: String) -> Diagnostic {
    Diagnostic { code: Some(Code::manifest(number)), ..Diagnostic::new(severity, message) }
}

pub(crate) fn unloadable(message: impl Into<String>) -> Diagnostic {
    coded(1, Severity::Error, message.into())
}

pub(crate) fn not_toml(message: impl Into<String>) -> Diagnostic {
    coded(2, Severity::Error, message.into())
}

pub(crate) fn unknown_key(message: impl Into<String>) -> Diagnostic {
    coded(3, Severity::Warning, message.into())
}

pub(crate) fn invalid(message: impl Into<String>) -> Diagnostic {
    coded(4, Severity::Error, message.into())
}

/// Adds "did you mean" if one of `known` is near `typed`, and otherwise lists them.
pub fn suggest<'a>(
    diagnostic: Diagnostic,
    typed: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Diagnostic {
    let known: Vec<_> = known.into_iter().collect();
    match riddle_diagnostics::did_you_mean(typed, known.iter().copied()) {
        Some(near) => diagnostic.help(format!("did you mean `{near}`?")),
        None if known.is_empty() => diagnostic,
        None => diagnostic.help(format!("the choices are `{}`", known.join("`, `"))),
    }
}
