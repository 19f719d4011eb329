//! What a diagnostic says and where it points.

use std::fmt;

use riddle_base::{File, Site, TextRange};

/// An error code; `Code(302)` prints as `E0302`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Code(pub u16);

impl Code {
    /// Codes from here on concern manifests.
    const MANIFEST: u16 = 10_000;

    /// `Code::manifest(2)` prints as `CLUE0002`.
    pub const fn manifest(number: u16) -> Self {
        Self(Self::MANIFEST + number)
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.checked_sub(Self::MANIFEST) {
            Some(number) => write!(f, "CLUE{number:04}"),
            None => write!(f, "E{:04}", self.0),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Severity {
    Error,
    Warning,
    Note,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    /// Tokens of an item.
    Site(Site),
    /// The empty place just before these tokens, for inserting text.
    Before(Site),
    /// The empty place just after these tokens.
    After(Site),
    /// Bytes of a file.
    Text(File, TextRange),
}

impl From<Site> for Location {
    fn from(site: Site) -> Self {
        Location::Site(site)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Label {
    pub at: Location,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NoteKind {
    Note,
    Help,
}

/// A remark below the main excerpt, with an excerpt of its own if it has a place.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Note {
    pub kind: NoteKind,
    pub message: String,
    pub at: Option<Location>,
}

/// A change that a tool may apply without asking.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fix {
    pub message: String,
    pub edits: Vec<Edit>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edit {
    pub at: Location,
    pub replacement: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    pub severity: Severity,
    pub code: Option<Code>,
    /// The name under which `#[allow]`, `#[warn]` and `#[deny]` know it.
    pub lint: Option<&'static str>,
    pub message: String,
    pub primary: Option<Label>,
    pub secondary: Vec<Label>,
    pub notes: Vec<Note>,
    pub fixes: Vec<Fix>,
}

impl Diagnostic {
    /// An error with a code: `Diagnostic::error(302, ..)` is E0302.
    pub fn error(code: u16, message: impl Into<String>) -> Self {
        Self { code: Some(Code(code)), ..Self::new(Severity::Error, message) }
    }

    /// A warning. The driver applies the lint attributes in force at its primary label.
    pub fn warning(lint: &'static str, message: impl Into<String>) -> Self {
        Self { lint: Some(lint), ..Self::new(Severity::Warning, message) }
    }

    /// A diagnostic with neither code nor lint name, such as a syntax error.
    pub fn new(severity: Severity, message: impl Into<String>) -> Self {
        Self {
            severity,
            code: None,
            lint: None,
            message: message.into(),
            primary: None,
            secondary: Vec::new(),
            notes: Vec::new(),
            fixes: Vec::new(),
        }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    pub fn primary(mut self, at: impl Into<Location>, message: impl Into<String>) -> Self {
        self.primary = Some(Label { at: at.into(), message: message.into() });
        self
    }

    pub fn secondary(mut self, at: impl Into<Location>, message: impl Into<String>) -> Self {
        self.secondary.push(Label { at: at.into(), message: message.into() });
        self
    }

    pub fn note(self, message: impl Into<String>) -> Self {
        self.remark(NoteKind::Note, None, message.into())
    }

    pub fn note_at(self, at: impl Into<Location>, message: impl Into<String>) -> Self {
        self.remark(NoteKind::Note, Some(at.into()), message.into())
    }

    pub fn help(self, message: impl Into<String>) -> Self {
        self.remark(NoteKind::Help, None, message.into())
    }

    /// Offers to replace the text at `at`.
    pub fn fix(
        mut self,
        message: impl Into<String>,
        at: impl Into<Location>,
        replacement: impl Into<String>,
    ) -> Self {
        let edits = vec![Edit { at: at.into(), replacement: replacement.into() }];
        self.fixes.push(Fix { message: message.into(), edits });
        self
    }

    fn remark(mut self, kind: NoteKind, at: Option<Location>, message: String) -> Self {
        self.notes.push(Note { kind, message, at });
        self
    }
}
