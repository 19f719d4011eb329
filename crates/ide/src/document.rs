//! A file as one of the programs sees it, and the way between its bytes, tokens and items.

use std::sync::atomic::{AtomicBool, Ordering};

use riddle_base::{Db, DefId, File, Package, Site, Span, TextRange};
use riddle_driver::{CheckOptions, Rechecker, std_package};
use riddle_hir::{self as hir, FileSource};
use riddle_syntax::{TokenKind, Tokens};

/// Some bytes of a file.
pub type Place = (File, TextRange);

/// Packages that are checked together.
pub struct Program {
    /// Each library after those that it needs; `std` is left out.
    pub packages: Vec<Package>,
    pub(crate) options: CheckOptions,
    pub(crate) rechecker: Rechecker,
    /// Its types were last seen to be within the limit on chains.
    pub(crate) is_admitted: AtomicBool,
}

impl Program {
    pub fn new(packages: Vec<Package>, options: CheckOptions) -> Self {
        Self {
            packages,
            options,
            rechecker: Rechecker::default(),
            is_admitted: AtomicBool::new(false),
        }
    }

    /// Whether queries may recurse through its types. Finding out takes time in proportion to the
    /// program, so a yes stands until a whole check doubts it.
    fn is_within_limits(&self, db: &dyn Db) -> bool {
        self.is_admitted.load(Ordering::Relaxed) || {
            let items = self.packages.iter().flat_map(|&package| hir::package_items(db, package));
            let is_within =
                riddle_types::check_nesting(db, &Vec::from_iter(items.copied())).is_none();
            self.is_admitted.store(is_within, Ordering::Relaxed);
            is_within
        }
    }

    /// The packages whose code is the user's own.
    pub(crate) fn own_packages(&self) -> impl Iterator<Item = Package> {
        self.packages.iter().copied().filter(|package| !self.options.quiet.contains(package))
    }
}

#[derive(Clone, Copy)]
pub struct Document<'a> {
    pub(crate) db: &'a dyn Db,
    pub(crate) programs: &'a [Program],
    /// `None` for a file of `std`.
    pub(crate) program: Option<&'a Program>,
    pub(crate) source: &'a FileSource,
    pub(crate) text: &'a str,
    pub(crate) tokens: &'a Tokens,
}

impl<'a> Document<'a> {
    /// `file` in the first program that holds it, preferring one that is built around it.
    pub fn find(db: &'a dyn Db, programs: &'a [Program], file: File) -> Option<Self> {
        let main =
            programs.iter().filter_map(|program| Some((Some(program), *program.packages.last()?)));
        let all = programs
            .iter()
            .flat_map(|program| program.packages.iter().map(move |&each| (Some(program), each)));
        let mut packages = main.chain(all).chain([(None, std_package(db))]);
        packages.find_map(|(program, package)| {
            Self::all_in(db, programs, program, package).find(|each| each.file() == file)
        })
    }

    pub(crate) fn all_in(
        db: &'a dyn Db,
        programs: &'a [Program],
        program: Option<&'a Program>,
        package: Package,
    ) -> impl Iterator<Item = Self> {
        hir::file_modules(db, package).iter().map(move |&module| {
            let source = hir::file_source(db, module);
            Self {
                db,
                programs,
                program,
                source,
                text: source.file.text(db),
                tokens: &source.syntax.tokens,
            }
        })
    }

    /// Each of the user's own files, once.
    pub(crate) fn all(db: &'a dyn Db, programs: &'a [Program]) -> Vec<Self> {
        let main = programs.iter().filter_map(|program| Some((program, *program.packages.last()?)));
        let own = programs
            .iter()
            .flat_map(|program| program.own_packages().map(move |each| (program, each)));
        let mut seen = rustc_hash::FxHashSet::default();
        let all = main
            .chain(own)
            .flat_map(|(program, package)| Self::all_in(db, programs, Some(program), package));
        all.filter(|each| seen.insert(each.file())).collect()
    }

    /// If not, the whole check says why, and no other question may be asked.
    pub fn is_within_limits(&self) -> bool {
        self.program.is_none_or(|program| program.is_within_limits(self.db))
    }

    pub fn file(&self) -> File {
        self.source.file
    }

    pub(crate) fn kind(&self, token: u32) -> TokenKind {
        self.tokens.kinds.get(token as usize).copied().unwrap_or(TokenKind::Eof)
    }

    /// The kind of the token `distance` before `token`.
    pub(crate) fn kind_before(&self, token: u32, distance: u32) -> TokenKind {
        self.kind(token.wrapping_sub(distance))
    }

    pub(crate) fn range(&self, token: u32) -> TextRange {
        self.tokens.range(Span::new(token, token + 1))
    }

    pub(crate) fn word(&self, token: u32) -> &'a str {
        &self.text[self.range(token).bytes()]
    }

    /// The items that were written by hand, each with its tokens.
    pub(crate) fn items(&self) -> impl Iterator<Item = (DefId, Span)> + use<'a> {
        let source = self.source;
        source.items().iter().filter_map(|&def| {
            source.item(def).filter(|item| !item.derived).map(|item| (def, item.span))
        })
    }

    /// The items that have a token in `range`.
    pub(crate) fn items_in(&self, range: TextRange) -> impl Iterator<Item = DefId> + use<'a> {
        let (first, last) = (self.tokens.at_offset(range.start), self.tokens.at_offset(range.end));
        self.items()
            .filter(move |(_, span)| span.lo <= last && first <= span.hi)
            .map(|(def, _)| def)
    }

    /// The innermost item that holds `token`, or else the file's module.
    pub(crate) fn item_at(&self, token: u32) -> DefId {
        let around = self.items().filter(|(_, span)| span.lo <= token && token < span.hi);
        around.max_by_key(|(_, span)| span.lo).map_or(self.source.module(), |(def, _)| def)
    }

    /// The first token of the item that spans in `def` count from.
    pub(crate) fn base(&self, def: DefId) -> u32 {
        self.source.item(hir::span_owner(def)).map_or(0, |item| item.span.lo)
    }

    pub(crate) fn locate(&self, site: Site) -> TextRange {
        let base = self.base(site.owner);
        self.tokens.range(Span::new(site.span.lo + base, site.span.hi + base))
    }

    /// The bodies of an item: its own, and those of the constants in it.
    pub(crate) fn bodies(&self, item: DefId) -> impl Iterator<Item = DefId> + use<> {
        hir::has_body(self.db, item)
            .then_some(item)
            .into_iter()
            .chain(hir::anon_consts(self.db, item))
    }

    /// The opening delimiters around the place just before `token`, innermost first.
    pub(crate) fn enclosing(&self, mut token: u32) -> impl Iterator<Item = u32> + use<'a> {
        let tokens = self.tokens;
        std::iter::from_fn(move || {
            loop {
                token = token.checked_sub(1)?;
                match tokens.kinds[token as usize] {
                    kind if kind.is_opening() => return Some(token),
                    kind if kind.is_closing() => token = tokens.partners[token as usize],
                    _ => {}
                }
            }
        })
    }

    /// The `::` of the nearest `::<` before `token` in its statement.
    pub(crate) fn turbofish_before(&self, token: u32) -> Option<u32> {
        let mut earlier = (0..token).rev().take_while(|&it| self.kind(it) != TokenKind::Semi);
        earlier
            .find(|&it| (self.kind(it), self.kind(it + 1)) == (TokenKind::PathSep, TokenKind::Lt))
    }

    /// The first token that starts at `offset` or later. A delimiter that the lexer supplied counts
    /// as later, so that the end of an unfinished file is still inside its last block.
    pub(crate) fn token_after(&self, offset: u32) -> u32 {
        let mut token = self.tokens.ranges.partition_point(|range| range.start < offset) as u32;
        while token > 0 && self.word(token - 1).is_empty() {
            token -= 1;
        }
        token
    }
}
