//! Typed access to a TOML table. A wrong value is reported with its place, and reads as absent.

use std::cell::RefCell;
use std::ops::Range;

use riddle_base::{File, TextRange};
use riddle_diagnostics::{Diagnostic, Location, did_you_mean};
use toml_edit::{Item, TableLike};

use super::{KEYS, Placed};
use crate::problem::{invalid, suggest, unknown_key};

/// Keys of Cargo's, each with its table and what stands in its place.
const FROM_CARGO: &[(&str, &str, &str)] = &[
    ("", "profile", "the two profiles are fixed, but for `overflow-checks` in `[build]`"),
    ("", "build-dependencies", "there are no build scripts; `[build]` lists C files and libraries"),
    ("package", "build", "there are no build scripts; `[build]` lists C files and libraries"),
    ("package", "edition", "Riddle has no editions"),
    ("workspace", "members", "the members are listed in `crates`"),
];

pub(super) struct Findings {
    pub file: File,
    pub diagnostics: RefCell<Vec<Diagnostic>>,
}

impl Findings {
    pub fn at(&self, span: Option<Range<usize>>) -> Location {
        let span = span.unwrap_or_default();
        Location::Text(self.file, TextRange::new(span.start as u32, span.end as u32))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Table<'a> {
    pub findings: &'a Findings,
    pub entries: &'a dyn TableLike,
    pub at: Location,
}

impl<'a> Table<'a> {
    pub fn report(&self, diagnostic: Diagnostic) {
        self.findings.diagnostics.borrow_mut().push(diagnostic);
    }

    pub fn reject(&self, at: Location, message: impl Into<String>) {
        self.report(invalid(message).primary(at, ""));
    }

    pub fn key_location(&self, key: &str) -> Location {
        self.findings.at(self.entries.key(key).and_then(|key| key.span()))
    }

    pub fn keys(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.entries.iter().map(|(key, _)| key)
    }

    /// Warns of each key that [`KEYS`] does not list under `kind`.
    pub fn expecting(self, kind: &str) -> Self {
        let known = KEYS.iter().find(|table| table.0 == kind).map_or(&[][..], |table| table.1);
        for key in self.keys().filter(|key| !known.contains(key)) {
            let at = self.key_location(key);
            let warning =
                unknown_key(format!("unknown key `{key}`")).primary(at, "this is ignored");
            let from_cargo = FROM_CARGO.iter().find(|it| (it.0, it.1) == (kind, key));
            self.report(match did_you_mean(key, known.iter().copied()) {
                _ if let Some(&(.., instead)) = from_cargo => warning.help(instead),
                Some(near) => warning.fix(format!("did you mean `{near}`?"), at, near),
                None => suggest(warning, key, known.iter().copied()),
            });
        }
        self
    }

    fn get<T>(
        &self,
        key: &str,
        expected: &str,
        read: impl FnOnce(&'a Item) -> Option<T>,
    ) -> Option<Placed<T>> {
        let item = self.entries.get(key)?;
        let at = item.span().map_or(self.key_location(key), |span| self.findings.at(Some(span)));
        let value = read(item);
        if value.is_none() {
            let error = invalid(format!("`{key}` must be {expected}"));
            self.report(error.primary(at, format!("found {}", item.type_name())));
        }
        Some((value?, at))
    }

    pub fn string(&self, key: &str) -> Option<Placed<String>> {
        self.get(key, "a string", |item| item.as_str().map(str::to_owned))
    }

    pub fn text(&self, key: &str) -> Option<String> {
        Some(self.string(key)?.0)
    }

    pub fn required(&self, key: &str) -> Option<Placed<String>> {
        if !self.entries.contains_key(key) {
            self.reject(self.at, format!("this table needs a `{key}`"));
        }
        self.string(key)
    }

    pub fn flag(&self, key: &str) -> Option<bool> {
        Some(self.get(key, "`true` or `false`", Item::as_bool)?.0)
    }

    pub fn strings(&self, key: &str) -> Vec<Placed<String>> {
        let element = |value: &toml_edit::Value| {
            Some((value.as_str()?.to_owned(), self.findings.at(value.span())))
        };
        let strings = self
            .get(key, "an array of strings", |item| item.as_array()?.iter().map(element).collect());
        strings.map(|(strings, _)| strings).unwrap_or_default()
    }

    pub fn texts(&self, key: &str) -> Vec<String> {
        self.strings(key).into_iter().map(|(text, _)| text).collect()
    }

    pub fn table(&self, key: &str) -> Option<Table<'a>> {
        let (entries, _) = self.get(key, "a table", Item::as_table_like)?;
        Some(Table { entries, at: self.key_location(key), ..*self })
    }

    /// The table `[key]`, whose keys are known.
    pub fn section(&self, key: &str) -> Option<Table<'a>> {
        Some(self.table(key)?.expecting(key))
    }

    /// The tables `[[key]]`.
    pub fn sections(&self, key: &str) -> Vec<Table<'a>> {
        let table = |entries, span| Table { entries, at: self.findings.at(span), ..*self };
        let read = |item: &'a Item| match item {
            Item::ArrayOfTables(tables) => {
                Some(tables.iter().map(|one| table(one, one.span())).collect())
            }
            _ => item
                .as_array()?
                .iter()
                .map(|one| Some(table(one.as_inline_table()?, one.span())))
                .collect(),
        };
        let tables: Option<Placed<Vec<_>>> = self.get(key, &format!("written `[[{key}]]`"), read);
        tables
            .into_iter()
            .flat_map(|(tables, _)| tables)
            .map(|table| table.expecting(key))
            .collect()
    }
}
