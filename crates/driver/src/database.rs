//! Sets up the database: its hooks, `std` and the user's packages.

use std::path::{Path, PathBuf};

use riddle_base::{Database, Db, DefId, Dependency, Package, PackageKind, Reader, Symbol, sym};

use crate::{STD_ROOT, stages};

/// The one platform that programs are built for.
pub const TARGET_TRIPLE: &str = "x86_64-unknown-linux-gnu";

/// A database that holds `std`. `reader` is [`read_source`](crate::read_source), or wraps it.
pub fn new_database(
    reader: Reader,
    on_event: Option<Box<dyn Fn(salsa::Event) + Send + Sync>>,
) -> Database {
    let mut db = Database::new(reader, stages::hooks(), on_event);
    let root_file = Path::new(STD_ROOT).join("lib.rid");
    db.set_package(std_root(), &root_file, PackageKind::Std, Vec::new(), target_cfg());
    db
}

fn std_root() -> DefId {
    DefId::root(sym!("std"), 0)
}

pub fn std_package(db: &dyn Db) -> Package {
    db.package_of(std_root())
}

/// One library or program, as it is to be compiled.
#[derive(Clone, Debug)]
pub struct PackageSpec {
    pub name: String,
    /// Tells apart packages of one name, such as a library and its program.
    pub disambiguator: u32,
    pub root_file: PathBuf,
    pub kind: PackageKind,
    /// Besides `std`.
    pub dependencies: Vec<Dependency>,
    pub features: Vec<String>,
    pub debug_assertions: bool,
    /// Whether `#[cfg(test)]` holds.
    pub test: bool,
}

impl PackageSpec {
    /// A file with no manifest, as a program in the debug profile.
    pub fn loose_file(path: &Path) -> Self {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        Self {
            name: stem.replace(|c: char| !c.is_alphanumeric(), "_"),
            disambiguator: 0,
            root_file: path.to_owned(),
            kind: PackageKind::Program,
            dependencies: Vec::new(),
            features: Vec::new(),
            debug_assertions: true,
            test: false,
        }
    }
}

/// Declares a package, or updates the one of the same name and disambiguator.
pub fn add_package(db: &mut Database, spec: PackageSpec) -> Package {
    let mut cfg = target_cfg();
    cfg.extend(spec.features.iter().map(|feature| (sym!("feature"), Some(Symbol::new(feature)))));
    cfg.extend(spec.debug_assertions.then(|| (sym!("debug_assertions"), None)));
    cfg.extend(spec.test.then(|| (sym!("test"), None)));
    let mut dependencies = vec![Dependency { name: sym!("std"), package: std_package(db) }];
    dependencies.extend(spec.dependencies);
    // A user's file may be called `std.rid`.
    let disambiguator = spec.disambiguator + u32::from(spec.name == "std");
    let root = DefId::root(Symbol::new(&spec.name), disambiguator);
    db.set_package(root, &spec.root_file, spec.kind, dependencies, cfg)
}

fn target_cfg() -> Vec<(Symbol, Option<Symbol>)> {
    let values = [
        ("target_os", "linux"),
        ("target_family", "unix"),
        ("target_arch", "x86_64"),
        ("target_endian", "little"),
        ("target_pointer_width", "64"),
    ];
    let values = values.map(|(name, value)| (Symbol::new(name), Some(Symbol::new(value))));
    values.into_iter().chain([(sym!("unix"), None)]).collect()
}
