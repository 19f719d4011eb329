//! The query database and its inputs: files and packages.

use std::any::Any;
use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use salsa::Setter;

use crate::memo::Memos;
use crate::{DefId, Symbol, Table};

/// Gives the text at a path, or the reason why it cannot be read.
pub type Reader = Arc<dyn Fn(&Path) -> Result<Cow<'static, str>, String> + Send + Sync>;

/// A path that the compiler has asked for, whether or not it exists.
#[salsa::input(debug)]
pub struct File {
    #[returns(deref)]
    pub path: PathBuf,
    /// The text, or the reason why it cannot be read.
    pub contents: Result<Cow<'static, str>, String>,
}

impl File {
    /// The text; empty if the file cannot be read.
    pub fn text(self, db: &dyn Db) -> &str {
        self.contents(db).as_deref().unwrap_or_default()
    }
}

/// One tree of modules that is compiled as a whole: a library, a program or `std`.
#[salsa::input(debug)]
pub struct Package {
    #[returns(copy)]
    pub root: DefId,
    #[returns(copy)]
    pub root_file: File,
    #[returns(copy)]
    pub kind: PackageKind,
    /// Every package but `std` lists `std` here.
    #[returns(deref)]
    pub dependencies: Vec<Dependency>,
    /// What `#[cfg]` sees: `test`, `feature = "x"` and the like.
    #[returns(deref)]
    pub cfg: Vec<(Symbol, Option<Symbol>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PackageKind {
    Std,
    Library,
    Program,
}

/// A package, under the name that its dependent's code uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dependency {
    pub name: Symbol,
    pub package: Package,
}

#[salsa::db]
pub trait Db: salsa::Database {
    fn database(&self) -> &Database;
}

impl dyn Db + '_ {
    /// The file at `path`, which is read the first time that anyone asks.
    pub fn file(&self, path: &Path) -> File {
        let shared = &self.database().shared;
        let known = shared.files.lock().get(path).copied();
        known.unwrap_or_else(|| {
            let contents = (shared.reader)(path);
            let mut files = shared.files.lock();
            *files
                .entry(path.to_owned())
                .or_insert_with(|| File::new(self, path.to_owned(), contents))
        })
    }

    /// The file at `path`, whose text becomes data of the program, as with `include_str!`.
    pub fn include(&self, path: &Path) -> File {
        let file = self.file(path);
        self.database().shared.included.lock().insert(file);
        file
    }

    /// The package that holds `def`.
    pub fn package_of(&self, def: DefId) -> Package {
        self.database().package(def.package_root(), || panic!("{def:?} is in no package"))
    }

    /// The table of functions through which a stage calls a later one.
    pub fn hooks<T: Any>(&self) -> &T {
        let mut tables = self.database().shared.hooks.iter();
        tables.find_map(|table| table.downcast_ref()).expect("the driver installs every hook table")
    }
}

/// The one database type. A clone is a handle to the same storage, for another thread.
#[salsa::db]
#[derive(Clone)]
pub struct Database {
    storage: salsa::Storage<Self>,
    shared: Arc<Shared>,
    /// Where results are kept instead of in salsa, if dependencies are not tracked.
    memos: Option<Arc<Memos>>,
}

struct Shared {
    reader: Reader,
    hooks: Vec<Box<dyn Any + Send + Sync>>,
    files: Mutex<FxHashMap<PathBuf, File>>,
    included: Mutex<FxHashSet<File>>,
    packages: Table<(DefId, Package)>,
}

#[salsa::db]
impl salsa::Database for Database {}

#[salsa::db]
impl Db for Database {
    fn database(&self) -> &Database {
        self
    }
}

impl Database {
    /// `on_event` sees every query that runs, which is how tests count them.
    pub fn new(
        reader: Reader,
        hooks: Vec<Box<dyn Any + Send + Sync>>,
        on_event: Option<Box<dyn Fn(salsa::Event) + Send + Sync>>,
    ) -> Self {
        let shared = Shared {
            reader,
            hooks,
            files: Mutex::default(),
            included: Mutex::default(),
            packages: Table::new(),
        };
        Self { storage: salsa::Storage::new(on_event), shared: Arc::new(shared), memos: None }
    }

    /// For a tool that runs once: queries are faster, but a change to any input forgets them all.
    pub fn untracked(self) -> Self {
        Self { memos: Some(Arc::default()), ..self }
    }

    #[doc(hidden)]
    #[inline]
    pub fn memos(&self) -> Option<&Memos> {
        self.memos.as_deref()
    }

    fn forget_untracked(&mut self) {
        if let Some(memos) = &mut self.memos {
            *memos = Arc::default();
        }
    }

    /// Declares the package rooted at `root`, or updates it where it differs.
    pub fn set_package(
        &mut self,
        root: DefId,
        root_file: &Path,
        kind: PackageKind,
        dependencies: Vec<Dependency>,
        cfg: Vec<(Symbol, Option<Symbol>)>,
    ) -> Package {
        let root_file = <dyn Db>::file(self, root_file);
        let create =
            || Package::new(self, root, root_file, kind, dependencies.clone(), cfg.clone());
        let package = self.package(root, create);
        if (package.root_file(self), package.kind(self)) != (root_file, kind) {
            package.set_root_file(self).to(root_file);
            package.set_kind(self).to(kind);
            self.forget_untracked();
        }
        if package.dependencies(self) != dependencies || package.cfg(self) != cfg {
            package.set_dependencies(self).to(dependencies);
            package.set_cfg(self).to(cfg);
            self.forget_untracked();
        }
        package
    }

    fn package(&self, root: DefId, create: impl FnOnce() -> Package) -> Package {
        let is_wanted = |&(known, _): &(DefId, Package)| known == root;
        self.shared.packages.get_or_insert(root.stable_hash(), is_wanted, || (root, create())).1
    }

    /// Every file that has been asked for, in no particular order.
    pub fn files(&self) -> Vec<File> {
        self.shared.files.lock().values().copied().collect()
    }

    pub fn is_included(&self, file: File) -> bool {
        self.shared.included.lock().contains(&file)
    }

    /// Reads `file` again. Returns whether it changed.
    pub fn reload(&mut self, file: File) -> bool {
        let contents = (self.shared.reader)(file.path(self));
        let changed = *file.contents(self) != contents;
        if changed {
            drop(file.set_contents(self).to(contents));
            self.forget_untracked();
        }
        changed
    }
}

/// Maps `items` on every thread of the pool, keeping their order.
///
/// Call it outside queries only: what the workers read is not recorded for the caller.
pub fn par_map<T: Sync, R: Send>(
    db: &dyn Db,
    items: &[T],
    map: impl Fn(&dyn Db, &T) -> R + Send + Sync,
) -> Vec<R> {
    items.par_iter().map_with(db.database().clone(), |db, item| map(db, item)).collect()
}

/// Runs `main` here, and `aside` on a thread that `main` leaves idle. As with [`par_map`], call it
/// outside queries only.
pub fn beside<A: Send, M>(
    db: &dyn Db,
    aside: impl FnOnce(&dyn Db) -> A + Send,
    main: impl FnOnce() -> M,
) -> (A, M) {
    let (handle, mut result) = (db.database().clone(), None);
    let main = rayon::in_place_scope(|scope| {
        let result = &mut result;
        scope.spawn(move |_| *result = Some(aside(&handle)));
        main()
    });
    (result.expect("the scope waits for it"), main)
}
