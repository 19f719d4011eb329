//! Decides which items are documented, and on which page.

use riddle_base::{Db, DefId, DefKind, Package, PackageKind};
use riddle_hir::{
    AttrFlags, Res, ScopeEntry, TypeKind, Visibility, attrs, impl_data, package_impls,
    scope_entries, visibility,
};
use rustc_hash::FxHashMap;

pub struct Module {
    pub def: DefId,
    /// The path by which users name it.
    pub path: String,
    pub file: String,
    pub parent: Option<usize>,
    /// What it offers, whether documented here or on another page.
    pub entries: Vec<ScopeEntry>,
    /// Impls for types that have no page, such as `str`.
    pub loose_impls: Vec<DefId>,
}

#[derive(Default)]
pub struct Sitemap {
    /// Each package's root comes before its other modules.
    pub modules: Vec<Module>,
    /// For a module its own page, and for any other item the page that shows it.
    homes: FxHashMap<DefId, usize>,
    /// By the type or the trait that they are listed under.
    impls: FxHashMap<DefId, Vec<DefId>>,
}

/// Whether users of the package are meant to see `def`.
pub fn is_shown(db: &dyn Db, def: DefId, visibility: Visibility) -> bool {
    let is_program = db.package_of(def).kind(db) == PackageKind::Program;
    (is_program || visibility == Visibility::Public) && !attrs(db, def).has(AttrFlags::DOC_HIDDEN)
}

impl Sitemap {
    pub fn new(db: &dyn Db, packages: &[Package]) -> Self {
        let mut map = Self::default();
        for package in packages {
            let root = package.root(db);
            let mut next = map.modules.len();
            map.add_module(db, root, root.name().as_str(), None);
            while next < map.modules.len() {
                for entry in map.modules[next].entries.clone() {
                    if entry.def.kind() == DefKind::Module && entry.def.is_within(root) {
                        map.add_module(db, entry.def, entry.name.as_str(), Some(next));
                    }
                }
                next += 1;
            }
        }
        map.place_items();
        packages
            .iter()
            .flat_map(|&it| package_impls(db, it))
            .for_each(|&it| map.place_impl(db, it));
        map
    }

    fn add_module(&mut self, db: &dyn Db, def: DefId, name: &str, parent: Option<usize>) {
        if self.homes.contains_key(&def) {
            return;
        }
        let (path, directory) = match parent.map(|parent| &self.modules[parent]) {
            Some(parent) => {
                (format!("{}::{name}", parent.path), parent.file.replace("index.html", name))
            }
            // A library and a program may share a name.
            None => match self.modules.iter().filter(|other| other.path == name).count() {
                0 => (name.to_owned(), name.to_owned()),
                twins => (name.to_owned(), format!("{name}-{}", twins + 1)),
            },
        };
        let offered = |entry: &&ScopeEntry| {
            let declared_here = entry.def.parent() == Some(def);
            (declared_here || entry.visibility == Visibility::Public)
                && is_shown(db, entry.def, entry.visibility)
        };
        let entries = scope_entries(db, def).iter().filter(offered).copied().collect();
        let file = format!("{directory}/index.html");
        self.homes.insert(def, self.modules.len());
        self.modules.push(Module { def, path, file, parent, entries, loose_impls: Vec::new() });
    }

    /// An item is shown where it is declared, or else in the nearest module that passes it on.
    fn place_items(&mut self) {
        let mut offers: Vec<_> = (self.modules.iter().enumerate())
            .flat_map(|(page, module)| {
                module.entries.iter().map(move |it| (page, module.def, it.def))
            })
            .filter(|&(_, module, def)| def.package_root() == module.package_root())
            .filter(|&(.., def)| def.kind() != DefKind::Variant)
            .collect();
        offers.sort_by_key(|&(_, module, def)| {
            (def.parent() != Some(module), !def.is_within(module), module.name() == "prelude")
        });
        for (page, _, def) in offers {
            self.homes.entry(def).or_insert(page);
        }
    }

    fn place_impl(&mut self, db: &dyn Db, def: DefId) {
        let data = impl_data(db, def);
        let mut self_type = &data.self_type;
        while let TypeKind::Ref(_, target) = &self_type.kind {
            self_type = target;
        }
        let named = match &self_type.kind {
            TypeKind::Path(path) if let Some(Res::Def(ty)) = path.res() => Some(ty),
            _ => None,
        };
        let of = data.trait_ref.as_ref().map(|bound| bound.trait_def);
        let is_private = |def: DefId| !is_shown(db, def, visibility(db, def));
        let lacks_page =
            |def: DefId| def.kind() != DefKind::TypeAlias && !self.homes.contains_key(&def);
        if named.is_some_and(lacks_page) && of.is_none()
            || named.into_iter().chain(of).any(is_private)
        {
            return;
        }
        let owners: Vec<DefId> =
            named.into_iter().chain(of).filter(|owner| self.homes.contains_key(owner)).collect();
        // Another package's trait would list everything that derives it.
        let local = owners.iter().filter(|owner| owner.package_root() == def.package_root());
        local.for_each(|&owner| self.impls.entry(owner).or_default().push(def));
        if of.is_none() && owners.is_empty() {
            let page = def.ancestors().find_map(|module| self.homes.get(&module));
            page.into_iter().for_each(|&page| self.modules[page].loose_impls.push(def));
        }
    }

    pub fn impls_of(&self, def: DefId) -> &[DefId] {
        self.impls.get(&def).map_or(&[], Vec::as_slice)
    }

    pub fn home(&self, def: DefId) -> Option<&Module> {
        self.homes.get(&def).map(|&page| &self.modules[page])
    }

    /// The address of `def` from the top of the documentation.
    pub fn address(&self, def: DefId) -> Option<String> {
        match (self.home(def), def.parent()) {
            (Some(module), _) if def.kind() == DefKind::Module => Some(module.file.clone()),
            (Some(module), _) => Some(format!("{}#{}", module.file, def.name())),
            (None, Some(parent)) if matches!(parent.kind(), DefKind::Trait | DefKind::Enum) => {
                Some(format!("{}.{}", self.address(parent)?, def.name()))
            }
            _ => None,
        }
    }
}
