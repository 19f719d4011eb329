//! Checks a root, and turns the compiler's diagnostics into the protocol's.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use lsp_types::{
    CodeAction, CodeActionKind, DiagnosticRelatedInformation, DiagnosticSeverity, DiagnosticTag,
    NumberOrString,
};
use riddle_base::{File, TextRange};
use riddle_diagnostics::{Diagnostic, Fix, Location, NoteKind, Severity};
use riddle_ide::Place;

use crate::snapshot::Snapshot;

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub diagnostic: lsp_types::Diagnostic,
    pub actions: Vec<CodeAction>,
}

pub type Findings = BTreeMap<PathBuf, Vec<Finding>>;

impl Finding {
    /// An error about a whole file.
    pub fn general(message: String) -> Self {
        let diagnostic = lsp_types::Diagnostic {
            message,
            severity: Some(DiagnosticSeverity::ERROR),
            source: Some("riddle".to_owned()),
            ..Default::default()
        };
        Self { diagnostic, actions: Vec::new() }
    }

    pub fn is_error(&self) -> bool {
        self.diagnostic.severity == Some(DiagnosticSeverity::ERROR)
    }
}

impl Snapshot {
    /// All that is wrong in a root. What has no place of its own is put at the top of `home`.
    pub fn check(&self, home: &Path, problems: &[Diagnostic]) -> Findings {
        let (mut findings, home) = (Findings::new(), self.db().file(home));
        let mut seen = rustc_hash::FxHashSet::default();
        let checked =
            self.programs.iter().flat_map(|program| riddle_ide::check_program(self.db(), program));
        for diagnostic in problems.iter().cloned().chain(checked) {
            let place = self.primary_place(&diagnostic, home);
            // A library is checked again with each of its programs.
            if seen.insert((place, diagnostic.message.clone())) {
                findings
                    .entry(place.0.path(self.db()).to_owned())
                    .or_default()
                    .push(self.finding(&diagnostic, place));
            }
        }
        findings
    }

    /// What can be found quickly in one file.
    pub fn check_file(&self, file: File) -> Vec<Finding> {
        let found = self.document(file).map(riddle_ide::check_file).unwrap_or_default();
        let placed =
            found.iter().map(|diagnostic| (diagnostic, self.primary_place(diagnostic, file)));
        placed
            .filter(|(_, place)| place.0 == file)
            .map(|(diagnostic, place)| self.finding(diagnostic, place))
            .collect()
    }

    fn place(&self, at: Location) -> Place {
        at.resolve(self.db(), riddle_hir::locate)
    }

    fn primary_place(&self, diagnostic: &Diagnostic, home: File) -> Place {
        let own = diagnostic.primary.as_ref().map(|label| self.place(label.at));
        own.filter(|(file, _)| !file.path(self.db()).starts_with(riddle_driver::STD_ROOT))
            .unwrap_or((home, TextRange::default()))
    }

    fn finding(&self, found: &Diagnostic, (file, range): Place) -> Finding {
        let labels = found.secondary.iter().map(|label| (label.at, &label.message));
        let notes = found.notes.iter().filter_map(|note| Some((note.at?, &note.message)));
        let related = labels.chain(notes).filter_map(|(at, message)| {
            Some(DiagnosticRelatedInformation {
                location: self.location(self.place(at))?,
                message: message.clone(),
            })
        });
        let is_unused = found.lint.is_some_and(|lint| {
            matches!(lint, "dead_code" | "unused_imports" | "unused_variables" | "unused_mut")
                || lint.starts_with("unreachable")
        });
        let diagnostic = lsp_types::Diagnostic {
            range: self.positions(file).range(range),
            severity: Some(match found.severity {
                Severity::Error => DiagnosticSeverity::ERROR,
                Severity::Warning => DiagnosticSeverity::WARNING,
                Severity::Note => DiagnosticSeverity::INFORMATION,
            }),
            code: found
                .code
                .map(|code| code.to_string())
                .or(found.lint.map(str::to_owned))
                .map(NumberOrString::String),
            source: Some("riddle".to_owned()),
            message: full_message(found),
            related_information: Some(related.collect()),
            tags: is_unused.then(|| vec![DiagnosticTag::UNNECESSARY]),
            ..Default::default()
        };
        let actions = found
            .fixes
            .iter()
            .map(|fix| self.action(fix, &diagnostic, found.fixes.len() == 1))
            .collect();
        Finding { diagnostic, actions }
    }

    fn action(&self, fix: &Fix, diagnostic: &lsp_types::Diagnostic, is_only: bool) -> CodeAction {
        let edits = fix.edits.iter().map(|edit| {
            let (file, range) = self.place(edit.at);
            riddle_ide::TextEdit { file, range, text: edit.replacement.clone() }
        });
        CodeAction {
            title: fix.message.clone(),
            kind: Some(CodeActionKind::QUICKFIX),
            diagnostics: Some(vec![diagnostic.clone()]),
            edit: Some(self.workspace_edit(edits)),
            is_preferred: Some(is_only),
            ..CodeAction::default()
        }
    }
}

/// The headline, then whatever has no place of its own to be shown at.
fn full_message(found: &Diagnostic) -> String {
    let label =
        found.primary.iter().map(|label| label.message.clone()).filter(|text| !text.is_empty());
    let notes = found.notes.iter().filter(|note| note.at.is_none()).map(|note| match note.kind {
        NoteKind::Note => format!("note: {}", note.message),
        NoteKind::Help => format!("help: {}", note.message),
    });
    let fixes = found.fixes.iter().map(|fix| format!("help: {}", fix.message));
    std::iter::once(found.message.clone())
        .chain(label)
        .chain(notes)
        .chain(fixes)
        .collect::<Vec<_>>()
        .join("\n")
}
