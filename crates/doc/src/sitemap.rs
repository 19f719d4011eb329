//! Decides which items are documented, and on which page.

use riddle_base::{Db, DefId, DefKind, par_map};
use riddle_hir::{
    AttrFlags, Res, ScopeEntry, TypeKind, Visibility, attrs, impl_data, package_impls,
    scope_entries, std_root, visibility,
};
use rustc_hash::FxHashMap;

use crate::Contents;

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
    /// How many modules at the start have their pages made elsewhere.
    linked_only: usize,
    /// The roots of the packages whose private items are shown.
    private: Vec<DefId>,
    /// For a module its own page, and for any other item the page that shows it.
    homes: FxHashMap<DefId, usize>,
    /// By the type or the trait that they are listed under.
    impls: FxHashMap<DefId, Vec<DefId>>,
}

impl Sitemap {
    pub fn new(db: &dyn Db, contents: &Contents<'_>) -> Self {
        let private = contents.private.iter().map(|package| package.root(db)).collect();
        let mut map = Self { private, ..Self::default() };
        // It comes first, so that its addresses are those that it has when it is documented alone.
        if contents.has_std {
            map.add_package(db, std_root());
        }
        map.linked_only = map.modules.len();
        contents.packages.iter().for_each(|package| map.add_package(db, package.root(db)));
        map.place_items();
        let impls = contents.packages.iter().flat_map(|&package| package_impls(db, package));
        impls.for_each(|&def| map.place_impl(db, def));
        map
    }

    /// The modules that need a page.
    pub fn documented(&self) -> &[Module] {
        &self.modules[self.linked_only..]
    }

    /// Whether readers are meant to see `def`, or a field of it, that has this visibility.
    pub fn shows(&self, db: &dyn Db, def: DefId, visibility: Visibility) -> bool {
        (visibility == Visibility::Public || self.private.contains(&def.package_root()))
            && !attrs(db, def).has(AttrFlags::DOC_HIDDEN)
    }

    pub fn shows_item(&self, db: &dyn Db, def: DefId) -> bool {
        self.shows(db, def, visibility(db, def))
    }

    /// Goes down a level of modules at a time, on every thread.
    fn add_package(&mut self, db: &dyn Db, root: DefId) {
        let mut next = self.modules.len();
        self.add_module(root, root.name().as_str(), None);
        while next < self.modules.len() {
            let level = par_map(db, &self.modules[next..], |db, it| self.offered(db, it.def));
            for entries in level {
                let is_own = |def: DefId| def.kind() == DefKind::Module && def.is_within(root);
                for entry in entries.iter().filter(|entry| is_own(entry.def)) {
                    self.add_module(entry.def, entry.name.as_str(), Some(next));
                }
                self.modules[next].entries = entries;
                next += 1;
            }
        }
    }

    fn offered(&self, db: &dyn Db, module: DefId) -> Vec<ScopeEntry> {
        let is_offered = |entry: &&ScopeEntry| {
            (entry.def.parent() == Some(module) || entry.visibility == Visibility::Public)
                && self.shows(db, entry.def, entry.visibility)
        };
        scope_entries(db, module).iter().filter(is_offered).copied().collect()
    }

    fn add_module(&mut self, def: DefId, name: &str, parent: Option<usize>) {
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
        let file = format!("{directory}/index.html");
        self.homes.insert(def, self.modules.len());
        self.modules.push(Module {
            def,
            path,
            file,
            parent,
            entries: Vec::new(),
            loose_impls: Vec::new(),
        });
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
        let is_private = |def: DefId| !self.shows_item(db, def);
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
