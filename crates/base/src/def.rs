//! The identity of a definition: its path from the root of its package.

use std::fmt;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{Symbol, Table};

/// Names one definition. It survives any edit that leaves the definition's path alone.
#[derive(Clone, Copy)]
pub struct DefId(&'static DefData);

struct DefData {
    hash: u64,
    ordinal: u32,
    parent: Option<DefId>,
    /// `None` for a root itself.
    root: Option<DefId>,
    kind: DefKind,
    name: Symbol,
    disambiguator: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DefKind {
    /// A module; with no parent, the root of a package.
    Module,
    /// The items declared in one block of a body.
    Block,
    Use,
    Struct,
    Enum,
    Variant,
    Trait,
    Impl,
    /// A free function, a method or a C import.
    Function,
    /// A free or associated constant.
    Const,
    Static,
    /// A free alias or an associated type.
    TypeAlias,
    /// A lambda, under the item whose body holds it, however deeply it is nested there.
    Closure,
    /// An `impl Trait` result.
    Opaque,
    /// An array length, a const argument or a discriminant.
    AnonConst,
}

crate::interned_handle!(DefId);

static DEFS: Table<DefData> = Table::new();

impl DefId {
    /// The root module of a package. `disambiguator` tells apart packages that share a name.
    pub fn root(name: Symbol, disambiguator: u32) -> Self {
        Self::intern(None, DefKind::Module, name, disambiguator)
    }

    /// `disambiguator` counts the earlier siblings of the same kind and name.
    pub fn child(self, kind: DefKind, name: Symbol, disambiguator: u32) -> Self {
        Self::intern(Some(self), kind, name, disambiguator)
    }

    fn intern(parent: Option<DefId>, kind: DefKind, name: Symbol, disambiguator: u32) -> Self {
        let step = (kind as u64) << 32 | u64::from(disambiguator);
        let seed = xxh3_64_with_seed(&step.to_le_bytes(), parent.map_or(0, DefId::stable_hash));
        let hash = xxh3_64_with_seed(name.as_str().as_bytes(), seed);
        let matches = |known: &DefData| {
            (known.parent, known.kind, known.name, known.disambiguator)
                == (parent, kind, name, disambiguator)
        };
        Self(DEFS.get_or_insert(hash, matches, || {
            let (ordinal, root) = (DEFS.count(), parent.map(DefId::package_root));
            DefData { hash, ordinal, parent, root, kind, name, disambiguator }
        }))
    }

    /// A small number of its own, which differs from run to run.
    #[inline]
    pub fn ordinal(self) -> u32 {
        self.0.ordinal
    }

    #[inline]
    pub fn parent(self) -> Option<DefId> {
        self.0.parent
    }

    #[inline]
    pub fn kind(self) -> DefKind {
        self.0.kind
    }

    #[inline]
    pub fn name(self) -> Symbol {
        self.0.name
    }

    pub fn disambiguator(self) -> u32 {
        self.0.disambiguator
    }

    /// A hash of the whole path, the same in every process.
    #[inline]
    pub fn stable_hash(self) -> u64 {
        self.0.hash
    }

    /// This definition, its parent, and so on up to the root of the package.
    pub fn ancestors(self) -> impl Iterator<Item = DefId> {
        std::iter::successors(Some(self), |def| def.parent())
    }

    #[inline]
    pub fn package_root(self) -> DefId {
        self.0.root.unwrap_or(self)
    }

    /// The innermost module that is, or holds, this definition.
    pub fn module(self) -> DefId {
        self.ancestors().find(|def| def.kind() == DefKind::Module).unwrap_or(self)
    }

    /// Whether this is `ancestor` or lies inside it.
    pub fn is_within(self, ancestor: DefId) -> bool {
        self.ancestors().any(|def| def == ancestor)
    }
}

impl fmt::Debug for DefId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(parent) = self.parent() {
            write!(f, "{parent:?}::")?;
        }
        match (self.name().as_str(), self.disambiguator()) {
            ("", index) => write!(f, "{{{:?}#{index}}}", self.kind()),
            (name, 0) => f.write_str(name),
            (name, index) => write!(f, "{name}#{index}"),
        }
    }
}
