//! Hashes by which a later process can tell how far an edit to one file reaches.

use std::hash::Hasher;

use riddle_base::{Db, DefId, DefKind, Span};
use riddle_syntax::ast;
use xxhash_rust::xxh3::Xxh3;

use crate::lint::mentions_hash;
use crate::{FileSource, declaring_source, file_source, function};

/// What the rest of the program can see of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fingerprint {
    /// Of all its tokens but those of sealed bodies. While it stays the same, so does the meaning of
    /// every other file.
    pub interface: u128,
    /// Of the names that its items use. While it stays the same too, so do the package's lints.
    pub mentions: u128,
}

/// Whether no other code's types or constants can depend on the body of `def`.
pub fn has_sealed_body(db: &dyn Db, def: DefId) -> bool {
    sealed_body(db, declaring_source(db, def), def).is_some()
}

/// A body that declares items is never deferred.
fn sealed_body(db: &dyn Db, source: &FileSource, def: DefId) -> Option<Span> {
    let ast::ItemKind::Function(written) = source.item(def)?.kind else { return None };
    let ast::Body::Deferred(span) = written.body? else { return None };
    (!written.is_const && function(db, def).opaques.is_empty()).then_some(span)
}

/// `module` has a file to itself.
pub fn fingerprint(db: &dyn Db, module: DefId) -> Fingerprint {
    let source = file_source(db, module);
    let (text, tokens) = (source.file.text(db), &source.syntax.tokens);
    let functions = source.items().iter().filter(|def| def.kind() == DefKind::Function);
    let mut sealed: Vec<Span> = functions.filter_map(|&def| sealed_body(db, source, def)).collect();
    sealed.sort_unstable();
    let end = tokens.ranges.len() as u32;

    let (mut hasher, mut start) = (Xxh3::new(), 0);
    for gap in sealed.into_iter().chain([Span::new(end, end)]) {
        for token in start..gap.lo {
            let range = tokens.ranges[token as usize];
            let word = &text[range.bytes()];
            hasher.write_usize(word.len());
            hasher.write(word.as_bytes());
            // `>>` is two tokens that touch, and these macros expand to where they stand.
            match word {
                ">" => hasher.write_u8(tokens.is_joint(token).into()),
                "line" | "column" | "dbg"
                    if text[range.end as usize..].trim_start().starts_with('!') =>
                {
                    hasher.write(&text.as_bytes()[..range.start as usize]);
                }
                _ => {}
            }
        }
        hasher.write_usize(0);
        start = gap.hi;
    }
    Fingerprint { interface: hasher.digest128(), mentions: mentions_hash(db, module) }
}
