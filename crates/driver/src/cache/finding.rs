//! A diagnostic, in a form that can be stored.

use std::path::PathBuf;

use riddle_base::{Db, Site, Span, Symbol, TextRange};
use riddle_diagnostics::{Code, Diagnostic, Edit, Fix, Label, Location, Note, NoteKind, Severity};
use serde::{Deserialize, Serialize};

use super::tables::{Decoder, DefRef, Encoder, position};

#[derive(Serialize, Deserialize)]
enum Place {
    Site(Tokens),
    Before(Tokens),
    After(Tokens),
    Text(PathBuf, u32, u32),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Tokens(DefRef, u32, u32);

/// A label, or an edit.
type Text = (Place, String);

#[derive(Serialize, Deserialize)]
pub(crate) struct Finding {
    /// A position in [`SEVERITIES`].
    severity: u8,
    code: Option<u16>,
    lint: Option<String>,
    message: String,
    primary: Option<Text>,
    secondary: Vec<Text>,
    /// Each says whether it is help.
    notes: Vec<(bool, String, Option<Place>)>,
    fixes: Vec<(String, Vec<Text>)>,
}

const SEVERITIES: [Severity; 3] = [Severity::Error, Severity::Warning, Severity::Note];

impl Finding {
    pub fn is_error(&self) -> bool {
        SEVERITIES[usize::from(self.severity)] == Severity::Error
    }

    pub fn encode(db: &dyn Db, encoder: &mut Encoder, diagnostic: &Diagnostic) -> Self {
        let mut place = |location| {
            let mut tokens = |Site { owner, span }| Tokens(encoder.def(owner), span.lo, span.hi);
            match location {
                Location::Site(site) => Place::Site(tokens(site)),
                Location::Before(site) => Place::Before(tokens(site)),
                Location::After(site) => Place::After(tokens(site)),
                Location::Text(file, range) => {
                    Place::Text(file.path(db).to_owned(), range.start, range.end)
                }
            }
        };
        let mut label = |label: &Label| (place(label.at), label.message.clone());
        let primary = diagnostic.primary.as_ref().map(&mut label);
        let secondary = diagnostic.secondary.iter().map(label).collect();
        let note = |note: &Note| {
            (note.kind == NoteKind::Help, note.message.clone(), note.at.map(&mut place))
        };
        let notes = diagnostic.notes.iter().map(note).collect();
        let mut edit = |edit: &Edit| (place(edit.at), edit.replacement.clone());
        let fix = |fix: &Fix| (fix.message.clone(), fix.edits.iter().map(&mut edit).collect());
        Self {
            severity: position(SEVERITIES, diagnostic.severity),
            code: diagnostic.code.map(|code| code.0),
            lint: diagnostic.lint.map(str::to_owned),
            message: diagnostic.message.clone(),
            primary,
            secondary,
            notes,
            fixes: diagnostic.fixes.iter().map(fix).collect(),
        }
    }

    pub fn decode(&self, db: &dyn Db, decoder: &Decoder<'_>) -> Diagnostic {
        let site = |Tokens(owner, lo, hi)| Span::new(lo, hi).within(decoder.def(owner));
        let location = |place: &Place| match *place {
            Place::Site(tokens) => Location::Site(site(tokens)),
            Place::Before(tokens) => Location::Before(site(tokens)),
            Place::After(tokens) => Location::After(site(tokens)),
            Place::Text(ref path, start, end) => {
                Location::Text(db.file(path), TextRange::new(start, end))
            }
        };
        let label = |(at, message): &Text| Label { at: location(at), message: message.clone() };
        let edit = |(at, text): &Text| Edit { at: location(at), replacement: text.clone() };
        let note = |(is_help, message, at): &(bool, String, Option<Place>)| Note {
            kind: if *is_help { NoteKind::Help } else { NoteKind::Note },
            message: message.clone(),
            at: at.as_ref().map(location),
        };
        let fix = |(message, edits): &(String, Vec<Text>)| Fix {
            message: message.clone(),
            edits: edits.iter().map(edit).collect(),
        };
        Diagnostic {
            severity: SEVERITIES[usize::from(self.severity)],
            code: self.code.map(Code),
            lint: self.lint.as_deref().map(|name| Symbol::new(name).as_str()),
            message: self.message.clone(),
            primary: self.primary.as_ref().map(label),
            secondary: self.secondary.iter().map(label).collect(),
            notes: self.notes.iter().map(note).collect(),
            fixes: self.fixes.iter().map(fix).collect(),
        }
    }
}
