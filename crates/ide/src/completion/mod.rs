//! What may be typed at a place. The tokens before the cursor decide what kind of place it is, so
//! the code around it need not parse.

mod members;
mod names;

use riddle_base::{DefId, TextRange};
use riddle_hir as hir;
use riddle_syntax::TokenKind;

use crate::describe::{docs, header};
use crate::occurrences::Target;
use crate::{Document, Kind, TextEdit};

#[derive(Clone, Debug)]
pub struct Completion {
    pub label: String,
    pub kind: Kind,
    pub detail: String,
    pub docs: String,
    /// For something to call, whether it takes arguments.
    pub takes_arguments: Option<bool>,
    /// The path of the `use` that it needs, and the edit that adds it.
    pub import: Option<(String, TextEdit)>,
}

/// The word at `offset` that a completion replaces, and the candidates, the likeliest first.
pub fn completions(document: Document<'_>, offset: u32) -> (TextRange, Vec<Completion>) {
    let next = document.token_after(offset);
    let is_word = |kind: TokenKind| kind == TokenKind::Ident || kind.is_keyword();
    let is_typing =
        is_word(document.kind_before(next, 1)) && offset <= document.range(next - 1).end;
    let (token, range) = if is_typing {
        (next - 1, document.range(next - 1))
    } else {
        (next, TextRange::new(offset, offset))
    };
    if is_in_text(document, offset, next) {
        return (range, Vec::new());
    }
    let typed = &document.text[range.start as usize..offset as usize];
    let mut completer = Completer {
        document,
        token,
        item: enclosing_item(document, token),
        typed,
        found: Vec::new(),
    };
    match (document.kind_before(token, 1), completer.path_prefix()) {
        (TokenKind::Dot, _) => completer.after_dot(),
        (
            TokenKind::Fun
            | TokenKind::Let
            | TokenKind::Struct
            | TokenKind::Enum
            | TokenKind::Trait
            | TokenKind::Mod,
            _,
        ) => {}
        (_, Some(prefix)) => completer.after_path(&prefix),
        (TokenKind::PathSep, None) => {}
        _ if completer.struct_fields() => {}
        _ => completer.names(),
    }
    let is_called = matches!(document.kind(next), TokenKind::OpenParen | TokenKind::Not)
        || completer.is_in_use();
    let mut found = completer.found;
    found.iter_mut().filter(|_| is_called).for_each(|each| each.takes_arguments = None);
    let mut seen = rustc_hash::FxHashSet::default();
    found.retain(|each| {
        seen.insert((
            each.label.clone(),
            each.kind == Kind::Field,
            each.import.as_ref().map(|(path, _)| path.clone()),
        ))
    });
    (range, found)
}

/// Whether `offset` is inside a comment or a literal.
fn is_in_text(document: Document<'_>, offset: u32, next: u32) -> bool {
    let mut comments = document.tokens.comments.iter().map(|comment| comment.range);
    let previous = document.kind_before(next, 1);
    let is_literal = previous.is_literal() && !previous.is_keyword();
    comments.any(|range| range.start < offset && offset <= range.end)
        || is_literal && offset <= document.range(next - 1).end
}

/// The item that the place before `token` lies in.
fn enclosing_item(document: Document<'_>, token: u32) -> DefId {
    let around = document.items().filter(|(_, span)| {
        let is_unfinished =
            !matches!(document.kind_before(span.hi, 1), TokenKind::Semi | TokenKind::CloseBrace);
        span.lo < token && token < span.hi + u32::from(is_unfinished)
    });
    around.max_by_key(|(_, span)| span.lo).map_or(document.source.module(), |(def, _)| def)
}

struct Completer<'a> {
    document: Document<'a>,
    /// The word being typed, or else the token after the cursor.
    token: u32,
    item: DefId,
    typed: &'a str,
    found: Vec<Completion>,
}

impl Completer<'_> {
    fn add(&mut self, label: &str, kind: Kind, detail: String) -> &mut Completion {
        let label = label.to_owned();
        self.found.push_mut(Completion {
            label,
            kind,
            detail,
            docs: String::new(),
            takes_arguments: None,
            import: None,
        })
    }

    fn add_def(&mut self, label: &str, def: DefId) -> &mut Completion {
        let (db, is_method_call) =
            (self.document.db, self.document.kind_before(self.token, 1) == TokenKind::Dot);
        let added = self.add(label, Kind::of_def(def), header(db, def));
        added.docs = docs(db, Target::Def(def)).split("\n\n").next().unwrap_or_default().to_owned();
        if def.kind() == riddle_base::DefKind::Function {
            added.takes_arguments =
                Some(hir::function(db, def).params.len() > usize::from(is_method_call));
        }
        added
    }

    /// Whether `label` is worth sending; the editor narrows the list further as the user types.
    fn is_wanted(&self, label: &str) -> bool {
        crate::symbols::matches_loosely(label, self.typed)
    }

    fn scope(&self) -> DefId {
        match self.item.kind() {
            riddle_base::DefKind::Module => self.item,
            _ => self.document.source.scope_at(self.item, self.token),
        }
    }

    /// The body that the cursor is in, and the cursor's position in its item.
    fn body(&self) -> Option<(DefId, u32)> {
        hir::has_body(self.document.db, self.item)
            .then(|| (self.item, self.token - self.document.base(self.item)))
    }
}
