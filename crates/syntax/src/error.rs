//! Errors of the lexer, the parser and the macros, which know bytes but no file.

use riddle_base::{File, TextRange};
use riddle_diagnostics::{Code, Diagnostic, Edit, Fix, Location, Severity};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SyntaxError {
    pub code: Option<u16>,
    pub message: String,
    pub range: TextRange,
    pub label: String,
    pub secondary: Option<(TextRange, String)>,
    pub help: Option<String>,
    /// What the fix does, and its replacements.
    pub fix: Option<(String, Vec<(TextRange, String)>)>,
}

impl SyntaxError {
    pub(crate) fn new(range: TextRange, message: impl Into<String>) -> Self {
        Self { range, message: message.into(), ..Self::default() }
    }

    pub(crate) fn code(self, code: u16) -> Self {
        Self { code: Some(code), ..self }
    }

    pub(crate) fn label(self, label: impl Into<String>) -> Self {
        Self { label: label.into(), ..self }
    }

    pub(crate) fn secondary(self, range: TextRange, label: impl Into<String>) -> Self {
        Self { secondary: Some((range, label.into())), ..self }
    }

    pub(crate) fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub(crate) fn fix(self, message: impl Into<String>, edits: &[(TextRange, &str)]) -> Self {
        let edits = edits.iter().map(|&(range, text)| (range, text.to_owned())).collect();
        Self { fix: Some((message.into(), edits)), ..self }
    }

    pub fn to_diagnostic(&self, file: File) -> Diagnostic {
        let at = |range| Location::Text(file, range);
        let mut diagnostic =
            Diagnostic::new(Severity::Error, &self.message).primary(at(self.range), &self.label);
        diagnostic.code = self.code.map(Code);
        if let Some((range, label)) = &self.secondary {
            diagnostic = diagnostic.secondary(at(*range), label);
        }
        if let Some(help) = &self.help {
            diagnostic = diagnostic.help(help);
        }
        diagnostic.fixes.extend(self.fix.iter().map(|(message, edits)| {
            let edit =
                |(range, text): &(_, String)| Edit { at: at(*range), replacement: text.clone() };
            Fix { message: message.clone(), edits: edits.iter().map(edit).collect() }
        }));
        diagnostic
    }
}
