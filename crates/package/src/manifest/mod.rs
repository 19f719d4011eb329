//! What a `Clue.toml` says.

mod dependencies;
mod parse;
mod table;
mod targets;

use std::path::PathBuf;

use indexmap::IndexMap;
use riddle_diagnostics::{Diagnostic, Location};
use riddle_driver::Memory;
use semver::{Version, VersionReq};

pub(crate) use self::parse::name_fault;

pub const MANIFEST_NAME: &str = "Clue.toml";

const TARGET_KEYS: &[&str] = &["name", "path", "required-features"];

/// The keys of each table. `""` is the top level, and `"dependency"` one dependency's table.
pub const KEYS: &[(&str, &[&str])] = &[
    (
        "",
        &[
            "package",
            "lib",
            "bin",
            "test",
            "example",
            "dependencies",
            "dev-dependencies",
            "features",
            "workspace",
            "build",
            "runtime",
        ],
    ),
    (
        "package",
        &[
            "name",
            "version",
            "entry",
            "default-run",
            "description",
            "authors",
            "license",
            "repository",
        ],
    ),
    ("lib", &["name", "path", "crate-type"]),
    ("bin", TARGET_KEYS),
    ("test", TARGET_KEYS),
    ("example", TARGET_KEYS),
    (
        "dependency",
        &[
            "path",
            "git",
            "branch",
            "tag",
            "rev",
            "version",
            "package",
            "optional",
            "features",
            "default-features",
        ],
    ),
    ("workspace", &["crates"]),
    ("build", &["link", "sources", "overflow-checks"]),
    ("runtime", &["gc", "source"]),
];

/// A value, and where the manifest has it.
pub type Placed<T> = (T, Location);

#[derive(Clone, Debug)]
pub struct Manifest {
    pub directory: PathBuf,
    pub package: Option<Package>,
    /// The patterns of `[workspace] crates`, if this is the root of a workspace.
    pub members: Option<Vec<Placed<String>>>,
    pub warnings: Vec<Diagnostic>,
}

/// Every path here is absolute.
#[derive(Clone, Debug)]
pub struct Package {
    pub directory: PathBuf,
    pub name: String,
    pub version: Version,
    pub description: Option<String>,
    pub authors: Vec<String>,
    pub license: Option<String>,
    pub repository: Option<String>,
    /// The library, if there is one, comes first.
    pub targets: Vec<Target>,
    /// The program that `run` takes when none is named.
    pub default_run: Option<String>,
    pub dependencies: Vec<Dependency>,
    /// With one for each optional dependency that no `dep:` names.
    pub features: IndexMap<String, Vec<Placed<String>>>,
    pub c_libraries: Vec<String>,
    pub c_sources: Vec<PathBuf>,
    pub overflow_checks: Option<bool>,
    pub memory: Memory,
}

impl Package {
    pub fn library(&self) -> Option<&Target> {
        self.targets.first().filter(|target| target.kind == TargetKind::Library)
    }

    pub fn manifest_path(&self) -> PathBuf {
        self.directory.join(MANIFEST_NAME)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    pub kind: TargetKind,
    pub name: String,
    pub path: PathBuf,
    pub required_features: Vec<String>,
    /// Empty except for a library.
    pub crate_types: Vec<CrateType>,
}

impl Target {
    pub fn new(kind: TargetKind, name: String, path: PathBuf) -> Self {
        Self { kind, name, path, required_features: Vec::new(), crate_types: Vec::new() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TargetKind {
    Library,
    Binary,
    Test,
    Example,
}

impl TargetKind {
    /// The name of its table.
    pub fn as_str(self) -> &'static str {
        ["lib", "bin", "test", "example"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CrateType {
    Riddle,
    Static,
    Shared,
}

impl CrateType {
    pub const ALL: [CrateType; 3] = [CrateType::Riddle, CrateType::Static, CrateType::Shared];

    pub fn as_str(self) -> &'static str {
        ["riddlelib", "staticlib", "cdylib"][self as usize]
    }
}

#[derive(Clone, Debug)]
pub struct Dependency {
    /// Its key in the manifest.
    pub key: String,
    /// The name of the package, where `package = ".."` gives one.
    pub package: Option<String>,
    pub source: Source,
    pub version: Option<VersionReq>,
    pub is_dev: bool,
    pub optional: bool,
    pub features: Vec<Placed<String>>,
    pub default_features: bool,
    pub at: Location,
}

impl Dependency {
    pub fn package_name(&self) -> &str {
        self.package.as_deref().unwrap_or(&self.key)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    Path(PathBuf),
    Git(GitSource),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct GitSource {
    /// As written; a relative path is relative to the manifest.
    pub url: String,
    pub reference: GitReference,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum GitReference {
    DefaultBranch,
    Branch(String),
    Tag(String),
    Revision(String),
}

impl GitReference {
    /// Its key and value in a manifest.
    pub fn setting(&self) -> Option<(&'static str, &str)> {
        match self {
            GitReference::DefaultBranch => None,
            GitReference::Branch(name) => Some(("branch", name)),
            GitReference::Tag(name) => Some(("tag", name)),
            GitReference::Revision(name) => Some(("rev", name)),
        }
    }
}

/// The name by which code knows a package, a target or a dependency.
pub(crate) fn identifier(name: &str) -> String {
    name.replace('-', "_")
}
