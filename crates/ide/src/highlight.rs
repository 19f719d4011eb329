//! The colour of each token, from what it means rather than how it looks.

use riddle_base::TextRange;
use riddle_hir as hir;
use riddle_syntax::{CommentKind, TokenKind};

use crate::occurrences::{Occurrence, Target};
use crate::{Document, Kind};

#[derive(Clone, Copy, Debug)]
pub struct Highlight {
    /// May cover several lines.
    pub range: TextRange,
    pub kind: Kind,
    pub is_declaration: bool,
    pub is_mutable: bool,
    pub is_documentation: bool,
}

impl Highlight {
    fn new(range: TextRange, kind: Kind) -> Self {
        Self { range, kind, is_declaration: false, is_mutable: false, is_documentation: false }
    }
}

/// Those that touch `range`, in order and without overlaps.
pub fn highlights(document: Document<'_>, range: TextRange) -> Vec<Highlight> {
    let mut names: Vec<_> =
        document.items_in(range).flat_map(|item| document.occurrences(item)).collect();
    names.sort_by_key(|each| (each.range, matches!(each.target, Target::Field(..))));
    names.dedup_by_key(|each| each.range);
    let comments = document.tokens.comments.iter().map(|comment| Highlight {
        is_documentation: !matches!(comment.kind, CommentKind::Plain | CommentKind::Shebang),
        ..Highlight::new(comment.range, Kind::Comment)
    });
    let mut all: Vec<_> = comments.collect();
    for token in document.tokens.at_offset(range.start)..=document.tokens.at_offset(range.end) {
        let inside = &names[names.partition_point(|each| each.token < token)..];
        let inside = inside
            .iter()
            .take_while(|each| each.token == token && !document.kind(token).is_keyword());
        // A format string is split around the variables in it.
        let (mut rest, kind) = (document.range(token), lexical_kind(document, token));
        for found in inside {
            all.extend(
                kind.map(|kind| {
                    Highlight::new(TextRange::new(rest.start, found.range.start), kind)
                }),
            );
            all.push(name(document, found));
            rest.start = found.range.end;
        }
        all.extend(kind.map(|kind| Highlight::new(rest, kind)));
    }
    all.retain(|each| {
        each.range.start < each.range.end
            && each.range.start <= range.end
            && range.start < each.range.end
    });
    all.sort_by_key(|each| each.range);
    all
}

fn name(document: Document<'_>, found: &Occurrence) -> Highlight {
    Highlight {
        is_declaration: found.is_declaration,
        is_mutable: matches!(found.target, Target::Local(body, binding) if hir::body(document.db, body)[binding].is_mut),
        ..Highlight::new(found.range, Kind::of(document.db, found.target))
    }
}

fn lexical_kind(document: Document<'_>, token: u32) -> Option<Kind> {
    use TokenKind::*;
    match (document.kind(token), document.kind(token + 1)) {
        (Int | Float, _) => Some(Kind::Number),
        (Char | Byte | Str | ByteStr | CStr, _) => Some(Kind::String),
        (Ident, Not) if document.kind(token + 2).is_opening() => Some(Kind::Macro),
        (Ident, Ident | Mut | Fun) if matches!(document.word(token), "static" | "safe") => {
            Some(Kind::Keyword)
        }
        (kind, _) => (kind.is_keyword() && kind != Underscore).then_some(Kind::Keyword),
    }
}
