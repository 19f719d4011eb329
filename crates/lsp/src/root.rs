//! A workspace or a loose file, with the database that it is compiled in.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use riddle_base::{Database, Db, File};
use riddle_diagnostics::Diagnostic;
use riddle_driver::{CheckOptions, PackageSpec, add_package, new_database};
use riddle_ide::{Document, Program};
use riddle_package::{MANIFEST_NAME, Workspace};

use crate::check::Findings;
use crate::documents::{Buffers, reader};
use crate::paths::is_manifest;

pub struct Root {
    /// A manifest, or else the root file of the program.
    pub path: PathBuf,
    pub db: Database,
    pub programs: Arc<[Program]>,
    /// What is wrong with the manifests.
    pub problems: Vec<Diagnostic>,
    /// Changes with every change to an input.
    pub revision: u64,
    /// The revision of the latest check that was started.
    pub checking: Option<u64>,
    /// The revision of the latest check that finished, and what it found.
    pub checked: Option<u64>,
    pub findings: Arc<Findings>,
    /// The file that was edited last, which is checked first.
    pub focus: Option<File>,
}

impl Root {
    pub fn new(path: PathBuf, buffers: &Buffers, revision: u64) -> Self {
        let db = new_database(reader(buffers.clone()), None);
        let (programs, findings) = (Arc::default(), Arc::default());
        let mut root = Self {
            path,
            db,
            programs,
            problems: Vec::new(),
            revision,
            checking: None,
            checked: None,
            findings,
            focus: None,
        };
        root.load();
        root
    }

    /// The manifest of the workspace that `path` is in, if it is in one.
    pub fn manifest_for(path: &Path, buffers: &Buffers) -> Option<PathBuf> {
        let nearest = path
            .ancestors()
            .map(|directory| directory.join(MANIFEST_NAME))
            .find(|each| each.is_absolute() && each.is_file())?;
        let db = Database::new(reader(buffers.clone()), Vec::new(), None);
        Some(
            Workspace::find(&db, &nearest)
                .map_or(nearest, |workspace| workspace.root.join(MANIFEST_NAME)),
        )
    }

    /// Declares the packages anew. While a manifest is broken, the last good ones stay.
    pub fn load(&mut self) {
        if !is_manifest(&self.path) {
            let package = add_package(
                &mut self.db,
                PackageSpec { test: true, ..PackageSpec::loose_file(&self.path) },
            );
            self.programs = Arc::new([Program::new(vec![package], CheckOptions::default())]);
            return;
        }
        match riddle_package::load(&mut self.db, &self.path, true) {
            Ok(project) => {
                let programs =
                    project.units.into_iter().map(|unit| Program::new(unit.packages, unit.check));
                (self.programs, self.problems) = (programs.collect(), project.workspace.warnings);
            }
            Err(problems) => self.problems = problems.0,
        }
    }

    /// Whether `path` is one of the modules, or a manifest that was read.
    pub fn holds(&self, path: &Path) -> bool {
        let db: &dyn Db = &self.db;
        if is_manifest(path) {
            return self.file(path).is_some();
        }
        let packages = self.programs.iter().flat_map(|program| &program.packages).copied();
        riddle_hir::preload(
            db,
            &packages.chain([riddle_driver::std_package(db)]).collect::<Vec<_>>(),
        );
        self.file(path).is_some_and(|file| Document::find(db, &self.programs, file).is_some())
    }

    /// The file at `path`, if the compiler has asked for it.
    pub fn file(&self, path: &Path) -> Option<File> {
        self.db.files().into_iter().find(|file| file.path(&self.db) == path)
    }
}
