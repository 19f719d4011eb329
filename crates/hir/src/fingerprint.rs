//! Hashes by which a later process can tell which items an edit has changed.
//!
//! An item has an *interface*, on which other code may depend, and perhaps a *sealed* body, on which
//! none can. A [`Print`] is of how it is written, and a [`Meaning`] of what its names stand for.

use std::hash::Hash;

use riddle_base::intern::strong_hash;
use riddle_base::{Db, DefId, DefKind, Span};
use riddle_diagnostics::line_column;
use riddle_syntax::{TokenKind, ast};
use smallvec::SmallVec;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::lower::Findings;
use crate::outline::declaring_outline;
use crate::queries::findings;
use crate::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ItemPart {
    Interface,
    SealedBody,
}

/// How one item is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Print {
    /// Of the tokens of its interface, without those of the items inside it.
    pub interface: u64,
    /// Of its text, comments included; zero for a module, a trait or an impl.
    pub text: u64,
    /// Of the line and column at which it starts.
    pub place: u64,
}

/// How one file is written.
pub struct FilePrint {
    /// Of the tokens outside all items: inner attributes, and the heads of `extern` blocks.
    pub frame: u64,
    /// In the order of [`package_items`].
    pub items: Vec<(DefId, Print)>,
}

/// What the names in one item stand for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Meaning {
    pub interface: u64,
    pub sealed_body: u64,
    /// Of all that the lints of a package take from the item's bodies.
    pub mentions: u64,
}

/// Whether no other code's types or constants can depend on the body of `def`.
pub fn has_sealed_body(db: &dyn Db, def: DefId) -> bool {
    declaring_source(db, def).item(def).is_some_and(|item| sealed_body(db, def, item).is_some())
}

/// The tokens of a sealed body, of which a derived one has none. A body that declares items is never
/// deferred.
fn sealed_body(db: &dyn Db, def: DefId, item: &ast::Item) -> Option<Span> {
    let ast::ItemKind::Function(written) = item.kind else { return None };
    let span = match written.body? {
        ast::Body::Deferred(span) => span,
        ast::Body::Derived { .. } => Span::default(),
        ast::Body::Parsed { .. } => return None,
    };
    (!written.is_const && function(db, def).opaques.is_empty()).then_some(span)
}

fn mix(hash: &mut u64, value: impl Hash) {
    *hash = strong_hash(&(*hash, value));
}

/// `module` has a file to itself.
pub fn file_print(db: &dyn Db, module: DefId) -> FilePrint {
    let source = file_source(db, module);
    let mut printer = Printer::new(db, source);
    for &def in source.items() {
        printer.add_item(def);
    }
    let frame = printer.hash_interfaces();
    let root = module.parent().is_none().then(|| (module, Print::default()));
    FilePrint { frame, items: root.into_iter().chain(printer.items).collect() }
}

struct Printer<'a> {
    db: &'a dyn Db,
    source: &'a FileSource,
    text: &'a str,
    items: Vec<(DefId, Print)>,
    /// For each token, the position of the innermost item that holds it.
    owners: Vec<Option<(u32, ItemPart)>>,
}

impl<'a> Printer<'a> {
    fn new(db: &'a dyn Db, source: &'a FileSource) -> Self {
        let owners = vec![None; source.syntax.tokens.ranges.len()];
        Self { db, source, text: source.file.text(db), items: Vec::new(), owners }
    }

    /// An item is added before those inside it, which then take their tokens from it.
    fn add_item(&mut self, def: DefId) {
        let item = self.source.item(def).expect("the file declares it");
        if !item.derived {
            self.claim(item.span, ItemPart::Interface);
            self.claim(sealed_body(self.db, def, item).unwrap_or_default(), ItemPart::SealedBody);
        }
        // The order of a trait's members is that of its vtable, and an impl may leave one out.
        let members = match item.kind {
            ast::ItemKind::Trait { .. } | ast::ItemKind::Impl { of: Some(_), .. } => {
                members(self.db, def)
            }
            _ => &[],
        };
        let mut print =
            Print { interface: strong_hash(&(members, item.has_errors)), text: 0, place: 0 };
        if !matches!(def.kind(), DefKind::Module | DefKind::Trait | DefKind::Impl) {
            let range = self.source.syntax.tokens.range(item.span);
            let start = line_column(self.db, self.source.file, range.start);
            print.text = xxh3_64(&self.text.as_bytes()[range.bytes()]);
            print.place = strong_hash(&(start.line, start.column));
        }
        self.items.push((def, print));
    }

    fn claim(&mut self, span: Span, part: ItemPart) {
        let tokens = self.owners.get_mut(span.lo as usize..span.hi as usize);
        tokens.unwrap_or_default().fill(Some((self.items.len() as u32, part)));
    }

    /// Returns the hash of the tokens that no item holds.
    fn hash_interfaces(&mut self) -> u64 {
        let (tokens, mut frame) = (&self.source.syntax.tokens, 0);
        let word = |token: usize| &self.text[tokens.ranges[token].bytes()];
        for (token, (&owner, &kind)) in self.owners.iter().zip(&tokens.kinds).enumerate() {
            // These macros expand to where they stand, or to how their arguments are spaced.
            let is_literal = kind == TokenKind::Not
                && matches!(word(token.saturating_sub(1)), "line" | "column" | "dbg" | "stringify");
            let hash = match owner {
                None => &mut frame,
                Some((item, ItemPart::Interface)) => {
                    let print = &mut self.items[item as usize].1;
                    if is_literal {
                        mix(&mut print.interface, tokens.ranges[token]);
                        mix(&mut print.interface, (print.text, print.place));
                    }
                    &mut print.interface
                }
                Some((item, ItemPart::SealedBody)) => {
                    if is_literal {
                        let print = &mut self.items[item as usize].1;
                        mix(&mut print.text, print.place);
                    }
                    continue;
                }
            };
            // `>>` is two tokens that touch.
            let is_joint = kind == TokenKind::Gt && tokens.is_joint(token as u32);
            *hash = xxh3_64_with_seed(word(token).as_bytes(), *hash ^ u64::from(is_joint));
        }
        frame
    }
}

/// The meaning of one of [`package_items`]. `visit` is given the items that it names, and the members
/// of traits that its method calls and type-relative paths could mean.
pub fn meaning(db: &dyn Db, def: DefId, mut visit: impl FnMut(DefId, ItemPart)) -> Meaning {
    let (mut meaning, mut mentions) = (Meaning::default(), SmallVec::new());
    mix(
        &mut meaning.interface,
        declaring_outline(db, def).diagnostics.get(&def).map_or(0, Vec::len),
    );
    let body = if has_sealed_body(db, def) { ItemPart::SealedBody } else { ItemPart::Interface };
    for (found, part) in findings(db, def).zip([ItemPart::Interface, body]) {
        let hash = match part {
            ItemPart::Interface => &mut meaning.interface,
            ItemPart::SealedBody => &mut meaning.sealed_body,
        };
        mix(hash, (found.diagnostics.len(), found.has_errors));
        let named = found.references.iter().map(|&(_, res)| res);
        for res in named.chain(trait_candidates(db, def, found).map(Res::Def)) {
            mix(hash, res);
            if let Res::Def(other) = res {
                visit(span_owner(other), part);
            }
        }
        add_mentions(def.package_root(), found, &mut mentions);
    }
    mentions.sort_unstable();
    mentions.dedup();
    Meaning { mentions: strong_hash(&mentions[..]), ..meaning }
}

/// The members, of the traits in scope, that have one of the names that are left to types.
fn trait_candidates(db: &dyn Db, def: DefId, found: &Findings) -> impl Iterator<Item = DefId> {
    let names = found.members.iter().flat_map(move |&(_, name)| {
        let packages = visible_packages(db, db.package_of(def)).iter();
        packages.flat_map(move |&package| trait_items_named(db, package, name))
    });
    names.copied().filter(move |member| {
        member.parent().is_some_and(|trait_def| is_trait_in_scope(db, def, trait_def))
    })
}

/// What `lint::unused` reads of an item of the package at `root`.
fn add_mentions(root: DefId, found: &Findings, mentions: &mut SmallVec<[u64; 32]>) {
    mentions.extend(found.references.iter().filter_map(|&(_, res)| match res {
        Res::Def(def) if def.package_root() == root => Some(span_owner(def).stable_hash()),
        _ => None,
    }));
    mentions.extend(found.members.iter().map(strong_hash));
    mentions.extend(found.parts.iter().map(strong_hash));
    mentions.extend(found.used_imports.iter().map(strong_hash));
}
