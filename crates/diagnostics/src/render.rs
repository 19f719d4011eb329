//! Turns a diagnostic into the text that a tool prints.

use std::path::Path;

use riddle_base::{Db, File, TextRange};

use crate::{Diagnostic, LineColumn, Locate, Location, NoteKind, Severity, line_column};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    /// Excerpts of the source, with ANSI colours for the output stream to keep or strip.
    #[default]
    Human,
    /// `FILE:LINE:COLUMN: error[E0302]: message`
    Short,
    /// One object on one line, in rustc's schema.
    Json,
}

pub struct Renderer<'a> {
    pub db: &'a dyn Db,
    pub locate: Locate,
    /// Paths under this directory are shown relative to it.
    pub base: Option<&'a Path>,
}

impl Renderer<'_> {
    /// The text, without a final newline.
    pub fn render(&self, diagnostic: &Diagnostic, format: Format) -> String {
        match format {
            Format::Human => self.human(diagnostic, annotate_snippets::Renderer::styled()),
            Format::Short => self.short(diagnostic),
            Format::Json => self.json(diagnostic).to_string(),
        }
    }

    fn short(&self, diagnostic: &Diagnostic) -> String {
        let place = diagnostic.primary.as_ref().map(|label| {
            let (file, range) = self.resolve(label.at);
            let LineColumn { line, column } = line_column(self.db, file, range.start);
            format!("{}:{line}:{column}: ", self.path(file))
        });
        let code = diagnostic.code.map(|code| format!("[{code}]"));
        let (place, code) = (place.unwrap_or_default(), code.unwrap_or_default());
        let line = format!("{place}{}{code}: {}", diagnostic.severity.as_str(), diagnostic.message);
        line.replace(char::is_control, " ")
    }

    /// The bytes of `location`, which lie on character boundaries within the file.
    pub(crate) fn resolve(&self, location: Location) -> (File, TextRange) {
        let (file, range) = location.resolve(self.db, self.locate);
        let clamp = |offset: u32| file.text(self.db).floor_char_boundary(offset as usize) as u32;
        (file, TextRange::new(clamp(range.start), clamp(range.end.max(range.start))))
    }

    pub(crate) fn path(&self, file: File) -> String {
        let path = file.path(self.db);
        self.base
            .and_then(|base| path.strip_prefix(base).ok())
            .unwrap_or(path)
            .display()
            .to_string()
    }
}

impl Severity {
    pub fn as_str(self) -> &'static str {
        match self {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "note",
        }
    }
}

impl NoteKind {
    pub fn as_str(self) -> &'static str {
        match self {
            NoteKind::Note => "note",
            NoteKind::Help => "help",
        }
    }
}
