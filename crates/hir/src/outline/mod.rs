//! What one file declares, with no positions: its scopes, its items and their members.
//!
//! Invariant: an edit to a body that declares no item leaves the [`Outline`] equal.

mod collect;
mod imports;

use std::path::PathBuf;
use std::sync::Arc;

pub(crate) use collect::{collect, visibility};
use riddle_base::{Db, DefId, DefKind, File, Span, Symbol, query};
use riddle_diagnostics::Diagnostic;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::source::file_source;
use crate::{LangItem, Name, Visibility};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Namespace {
    Type,
    Value,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Outline {
    /// The module whose file this is.
    pub root: DefId,
    /// In source order, without the contents of other files.
    pub items: Vec<DefId>,
    /// Of each module, enum and block with items.
    pub scopes: FxHashMap<DefId, Arc<Scope>>,
    /// Of each trait, impl and enum.
    pub members: FxHashMap<DefId, Vec<DefId>>,
    /// The blocks with items in each body that has any.
    pub blocks: FxHashMap<DefId, Vec<DefId>>,
    /// Each impl, and the trait that it names.
    pub impls: Vec<(DefId, Option<SimplePath>)>,
    /// Where each `mod name;` is.
    pub files: FxHashMap<DefId, ModuleFile>,
    /// For each `use a::old as new`, the old name and the new.
    pub renames: Vec<(Symbol, Symbol)>,
    pub lang_items: Vec<(LangItem, DefId)>,
    /// From `#[link(name = "..")]`.
    pub libraries: Vec<Symbol>,
    pub diagnostics: FxHashMap<DefId, Vec<Diagnostic>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ModuleFile {
    pub file: File,
    /// Where the files of its submodules are.
    pub directory: PathBuf,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Scope {
    pub def: DefId,
    pub names: FxHashMap<Symbol, Entry>,
    pub imports: Vec<Import>,
    /// Positions in `imports`.
    pub globs: Vec<u32>,
    /// Its file is missing, so a name that is not found may well be meant to be there.
    pub is_lost: bool,
}

impl Scope {
    pub fn new(def: DefId) -> Self {
        let names = FxHashMap::default();
        Self { def, names, imports: Vec::new(), globs: Vec::new(), is_lost: false }
    }
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Entry {
    /// Indexed by [`Namespace`].
    pub declared: [Option<(DefId, Visibility)>; 2],
    /// Positions in [`Scope::imports`].
    pub imports: SmallVec<[u32; 2]>,
}

/// One leaf of a `use` tree. Its spans are relative to `item`.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Import {
    pub item: DefId,
    pub path: SimplePath,
    pub kind: ImportKind,
    pub visibility: Visibility,
    pub span: Span,
}

impl Import {
    /// Whether it is of the form `old as new`.
    pub fn renames(&self) -> bool {
        let last = self.path.segments.last().map(|last| last.symbol);
        matches!(self.kind, ImportKind::Named { name, .. } if Some(name.symbol) != last)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ImportKind {
    /// `types_only` is for `module::{self}`.
    Named {
        name: Name,
        types_only: bool,
    },
    Glob,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ImportId {
    pub scope: DefId,
    pub index: u32,
}

/// A path with no generic arguments.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct SimplePath {
    pub root: Root,
    pub segments: SmallVec<[Name; 3]>,
}

/// Where the first segment of a path is looked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Root {
    Lexical,
    Packages,
    Std,
}

/// The outline of the file that holds the contents of `module`.
#[query]
pub(crate) fn module_outline(db: &dyn Db, module: DefId) -> Arc<Outline> {
    match module.parent() {
        Some(parent) if module_file(db, module).is_none() => {
            module_outline(db, parent.module()).clone()
        }
        _ => file_source(db, module).outline.clone(),
    }
}

/// The file of a module that has one to itself.
#[query]
pub(crate) fn module_file(db: &dyn Db, module: DefId) -> Option<ModuleFile> {
    let Some(parent) = module.parent() else {
        let file = db.package_of(module).root_file(db);
        let directory = file.path(db).parent().map(PathBuf::from).unwrap_or_default();
        return Some(ModuleFile { file, directory });
    };
    module_outline(db, parent.module()).files.get(&module).cloned()
}

/// The outline of the file in which `def` is declared.
pub(crate) fn declaring_outline(db: &dyn Db, def: DefId) -> &Outline {
    module_outline(db, def.parent().unwrap_or(def).module())
}

/// The names in a module, an enum or a block.
pub(crate) fn scope(db: &dyn Db, def: DefId) -> &Arc<Scope> {
    &module_outline(db, def.module()).scopes[&def]
}

/// The innermost module or block that is, or holds, `def`.
pub(crate) fn enclosing_scope(def: DefId) -> DefId {
    let is_scope = |def: &DefId| matches!(def.kind(), DefKind::Module | DefKind::Block);
    def.ancestors().find(is_scope).unwrap_or(def)
}
