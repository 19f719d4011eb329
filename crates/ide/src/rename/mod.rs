//! Renames a thing everywhere, or says why not.

mod clash;

use std::path::PathBuf;

use riddle_base::{Db, DefId, DefKind, File, Symbol, TextRange};
use riddle_hir as hir;
use riddle_syntax::TokenKind;

use crate::Document;
use crate::navigate::mentions;
use crate::occurrences::{Occurrence, Target};
use clash::{has_sibling, would_clash};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TextEdit {
    pub file: File,
    pub range: TextRange,
    pub text: String,
}

pub struct Renaming {
    pub edits: Vec<TextEdit>,
    /// The old and the new path of each file or directory that is named after a module. It may not
    /// exist. The edits come first.
    pub moves: Vec<(PathBuf, PathBuf)>,
}

/// What a rename is about: a thing, under its own name or under one that `use .. as` gives it.
struct Subject {
    range: TextRange,
    target: Target,
    name: Symbol,
    is_alias: bool,
}

/// The name that a rename at `offset` would change, and whether files would move with it.
/// [`rename`] refuses whatever this refuses.
pub fn prepare_rename(document: Document<'_>, offset: u32) -> Result<(TextRange, bool), String> {
    let subject = Subject::at(document, offset)?;
    Ok((subject.range, !subject.moves(document.db, subject.name).is_empty()))
}

pub fn rename(document: Document<'_>, offset: u32, new_name: &str) -> Result<Renaming, String> {
    let subject = Subject::at(document, offset)?;
    let (tokens, errors) = riddle_syntax::lex(new_name);
    if !errors.is_empty()
        || tokens.kinds != [TokenKind::Ident, TokenKind::Eof]
        || tokens.ranges[0].bytes().len() != new_name.len()
    {
        return Err(format!("`{new_name}` is not a valid name"));
    }
    let (old, new) = (subject.name, Symbol::new(new_name));
    if old == new {
        return Ok(Renaming { edits: Vec::new(), moves: Vec::new() });
    }
    let found = subject.mentions(document);
    if !subject.is_alias && has_sibling(document, subject.target, new)
        || found.iter().any(|(document, each)| would_clash(*document, each, new))
    {
        return Err(format!("`{new}` already names something else where `{old}` is used"));
    }
    let edits = found.iter().map(|(document, each)| edit(*document, each, old, new)).collect();
    Ok(Renaming { edits, moves: subject.moves(document.db, new) })
}

impl Subject {
    fn at(document: Document<'_>, offset: u32) -> Result<Self, String> {
        let db = document.db;
        let found = document.occurrence_at(offset).ok_or("there is nothing to rename here")?;
        let (target, written) = (found.target.family(db), &document.text[found.range.bytes()]);
        if !matches!(document.kind(found.token), TokenKind::Ident | TokenKind::Str)
            || written == "self"
        {
            return Err(format!("`{written}` is not a name of your choosing"));
        }
        let name = Symbol::new(written.trim_start_matches("r#"));
        let subject = Self { range: found.range, target, name, is_alias: name != target.name(db) };
        subject.obstacle(document).map_or(Ok(subject), |why| Err(format!("`{name}` {why}")))
    }

    /// Why the name is not the user's to change.
    fn obstacle(&self, document: Document<'_>) -> Option<&'static str> {
        const FOREIGN: &str = "is declared in a library that is not part of this workspace";
        const PACKAGE: &str = "is the name of a package, which `Clue.toml` gives";
        let db = document.db;
        let def = if let Target::Def(def) = self.target { Some(def) } else { None };
        let is_package = def.is_some_and(|def| def.parent().is_none());
        if self.is_alias {
            let is_given = |(document, each): &(Document<'_>, Occurrence)| {
                document.kind_before(each.token, 1) == TokenKind::As
                    && document.item_at(each.token).kind() == DefKind::Use
            };
            let is_ours = self.mentions(document).iter().any(is_given);
            return (!is_ours).then_some(if is_package { PACKAGE } else { FOREIGN });
        }
        let is_import =
            |def: DefId| def.kind() == DefKind::Function && hir::function(db, def).is_import;
        match self.target.declaration(db) {
            None => Some("is built into the language"),
            Some((file, _))
                if Document::all(db, document.programs).iter().all(|it| it.file() != file) =>
            {
                Some(FOREIGN)
            }
            _ if is_package => Some(PACKAGE),
            _ => def.is_some_and(is_import).then_some("is the name of a C function"),
        }
    }

    fn mentions<'a>(&self, document: Document<'a>) -> Vec<(Document<'a>, Occurrence)> {
        let mut found = mentions(document, self.target, self.name);
        found.retain(|(document, each)| {
            document.text[each.range.bytes()].trim_start_matches("r#") == self.name.as_str()
        });
        found
    }

    fn moves(&self, db: &dyn Db, new: Symbol) -> Vec<(PathBuf, PathBuf)> {
        let Target::Def(module) = self.target else { return Vec::new() };
        if self.is_alias || !hir::file_modules(db, db.package_of(module)).contains(&module) {
            return Vec::new();
        }
        let source = hir::declaring_source(db, module);
        let attrs = source.item(module).map_or(&[][..], |item| &source.syntax.ast[item.attrs]);
        if attrs.iter().any(|attr| attr.meta.name.symbol == "path") {
            return Vec::new();
        }
        let file = hir::file_source(db, module).file.path(db);
        let mut directory = file.with_extension("");
        let is_inside = file.ends_with("mod.rid") && directory.pop();
        let renamed = directory.with_file_name(new.as_str().trim_start_matches("r#"));
        let own = (!is_inside).then(|| (file.to_owned(), renamed.with_extension("rid")));
        own.into_iter().chain([(directory, renamed)]).collect()
    }
}

/// The change at one place. A shorthand such as `Point { x }` has to be written out.
fn edit(document: Document<'_>, found: &Occurrence, old: Symbol, new: Symbol) -> TextEdit {
    let shorthand = || {
        let mut all = document.occurrences(document.item_at(found.token)).into_iter();
        all.find_map(|other| other.shorthand.filter(|_| other.range == found.range))
    };
    let (start, field, value) = match found.target {
        Target::Field(..) => (found.shorthand, new, old),
        _ if matches!(document.kind(found.token + 1), TokenKind::Comma | TokenKind::CloseBrace) => {
            (shorthand(), old, new)
        }
        _ => (None, old, new),
    };
    let Some(start) = start else {
        return TextEdit { file: document.file(), range: found.range, text: new.to_string() };
    };
    let modifier = &document.text[start as usize..found.range.start as usize];
    TextEdit {
        file: document.file(),
        range: TextRange::new(start, found.range.end),
        text: format!("{field}: {modifier}{value}"),
    }
}
