//! Finds the manifest that a path belongs to, and the workspace around it.

use std::env;
use std::path::{Component, Path, PathBuf};

use riddle_base::Db;
use riddle_diagnostics::{Diagnostic, Location};

use crate::problem::{Problems, Result, failure, invalid, unloadable};
use crate::{MANIFEST_NAME, Manifest, Package};

/// Under the root of a workspace, holds all that is built there.
pub const BUILD_DIRECTORY: &str = ".clue";

/// Packages that share a lock file and a build directory. A lone package is a workspace too.
#[derive(Clone, Debug)]
pub struct Workspace {
    pub root: PathBuf,
    pub members: Vec<Package>,
    /// The member that was asked for; `None` at a root that is no package.
    pub current: Option<usize>,
    pub warnings: Vec<Diagnostic>,
}

impl Workspace {
    /// The workspace of the nearest manifest at or above `path`, which may be a file.
    pub fn find(db: &dyn Db, path: &Path) -> Result<Workspace> {
        let start = path
            .canonicalize()
            .map_err(|cause| unloadable(format!("cannot open `{}`: {cause}", path.display())))?;
        let mut directories =
            start.ancestors().filter(|directory| directory.join(MANIFEST_NAME).is_file());
        let nearest = directories.next().ok_or_else(|| {
            unloadable(format!(
                "there is no `{MANIFEST_NAME}` in `{}` or above it",
                start.display()
            ))
            .help("`clue new PATH` makes a package, and `clue init` makes one here")
        })?;
        let own = Manifest::read(db, nearest)?;
        for directory in directories.take_while(|_| own.members.is_none()) {
            // An unrelated package further up may be as broken as it likes.
            if !db.file(&directory.join(MANIFEST_NAME)).text(db).contains("workspace") {
                continue;
            }
            let outer = Manifest::read(db, directory)?;
            if member_directories(&outer)?.iter().any(|(member, _)| member == nearest) {
                return Self::with_root(db, outer, nearest);
            }
        }
        Self::with_root(db, own, nearest)
    }

    /// A workspace of one package, whatever lies around it.
    pub fn of_package(package: Package) -> Workspace {
        Workspace {
            root: package.directory.clone(),
            members: vec![package],
            current: Some(0),
            warnings: Vec::new(),
        }
    }

    fn with_root(db: &dyn Db, root: Manifest, current: &Path) -> Result<Workspace> {
        let directories = member_directories(&root)?;
        let (mut members, mut warnings) = (Vec::from_iter(root.package), root.warnings);
        for (directory, at) in directories {
            if directory == root.directory
                || members.iter().any(|member| member.directory == directory)
            {
                continue;
            }
            let manifest = Manifest::read(db, &directory)?;
            let reject = |message| Problems::from(invalid(message).primary(at, ""));
            let package = manifest.package.filter(|_| manifest.members.is_none());
            let package = package.ok_or_else(|| {
                reject(format!("`{}` is itself a workspace", directory.display()))
            })?;
            if members.iter().any(|member| member.name == package.name) {
                return Err(reject(format!(
                    "two members of this workspace are named `{}`",
                    package.name
                )));
            }
            members.push(package);
            warnings.extend(manifest.warnings);
        }
        let current = members.iter().position(|member| member.directory == current);
        Ok(Workspace { root: root.directory, members, current, warnings })
    }

    pub fn lock_path(&self) -> PathBuf {
        crate::lock::lock_path(&self.root)
    }

    pub fn build_directory(&self) -> PathBuf {
        self.root.join(BUILD_DIRECTORY)
    }

    /// Fails if a symbolic link takes the way to `path` out of the build directory. What lies
    /// there may be anyone's, and a repository can hold such a link.
    pub fn may_delete(&self, path: &Path) -> Result {
        let directory = self.build_directory();
        match path.parent().filter(|_| path != directory).map(Path::canonicalize) {
            Some(Ok(parent)) if !parent.starts_with(&directory) => {
                let (path, parent) = (path.display(), parent.display());
                let error = failure(format!("cannot delete `{path}`, which is in `{parent}`"));
                Err(error.note("a symbolic link leads out of `.clue`").into())
            }
            _ => Ok(()),
        }
    }
}

/// The directories that `[workspace] crates` names, each with its pattern's place.
pub(crate) fn member_directories(root: &Manifest) -> Result<Vec<(PathBuf, Location)>> {
    let mut directories = Vec::new();
    for (pattern, at) in root.members.iter().flatten() {
        let reject = |message| Problems::from(invalid(message).primary(*at, ""));
        let has_manifest = |directory: &PathBuf| directory.join(MANIFEST_NAME).is_file();
        let found: Vec<_> = if pattern.contains('*') {
            let base = glob::Pattern::escape(&root.directory.to_string_lossy());
            let paths = glob::glob(&format!("{base}/{pattern}"))
                .map_err(|error| reject(format!("bad pattern: {}", error.msg)))?;
            paths.flatten().filter(has_manifest).collect()
        } else {
            let missing = || reject(format!("there is no `{MANIFEST_NAME}` in `{pattern}`"));
            vec![Some(root.directory.join(pattern)).filter(has_manifest).ok_or_else(missing)?]
        };
        directories
            .extend(found.into_iter().map(|path| (path.canonicalize().unwrap_or(path), *at)));
    }
    Ok(directories)
}

/// The directory for checkouts, caches and installed programs.
pub fn home() -> Result<PathBuf> {
    let chosen = env::var_os("CLUE_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
    let home = chosen.or_else(|| Some(env::home_dir()?.join(".clue")));
    let home = home.ok_or_else(|| failure("there is no home directory").help("set `CLUE_HOME`"))?;
    std::path::absolute(&home).map_err(Problems::io("find", &home))
}

/// Removes `.` and `..` from an absolute path without looking at the disk.
pub(crate) fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            normal.pop();
        } else {
            normal.push(component);
        }
    }
    normal
}

/// The way from directory `base` to `path`. Both are absolute and normal.
pub(crate) fn relative(base: &Path, path: &Path) -> PathBuf {
    let shared = base.components().zip(path.components()).take_while(|(a, b)| a == b).count();
    let up = base.components().skip(shared).map(|_| Component::ParentDir);
    let way: PathBuf = up.chain(path.components().skip(shared)).collect();
    if way.as_os_str().is_empty() { PathBuf::from(".") } else { way }
}
