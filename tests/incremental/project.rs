//! A program whose files are in memory, and whose every build starts from an empty database.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};

use riddle_base::{Database, Dependency, Package, PackageKind, sym};
use riddle_diagnostics::{Diagnostic, line_column};
use riddle_driver::{
    Artifact, BuildOptions, Cache, CheckOptions, Effort, PackageSpec, Product, Request,
};

/// The root of a package that the program depends on, if there is such a file.
const LIBRARY: &str = "library.rid";

pub struct Project {
    files: Arc<Mutex<HashMap<PathBuf, String>>>,
    pub directory: tempfile::TempDir,
    pub options: BuildOptions,
    /// A build shares no record with one that had other features.
    pub features: Vec<String>,
}

/// All that a user can see of a build and of the program that it made.
#[derive(Debug, PartialEq)]
pub struct Outcome {
    pub diagnostics: Vec<String>,
    /// Standard output and standard error; `None` if nothing was built.
    pub output: Option<String>,
}

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let (directory, options) = (tempfile::tempdir().unwrap(), BuildOptions::profile(false));
        let project = Self { files: Arc::default(), directory, options, features: Vec::new() };
        files.iter().for_each(|(path, text)| project.write(path, text));
        project
    }

    pub fn write(&self, path: &str, text: &str) {
        self.files.lock().unwrap().insert(path.into(), text.into());
    }

    #[track_caller]
    pub fn replace(&self, path: &str, old: &str, new: &str) {
        let text = self.files.lock().unwrap()[Path::new(path)].clone();
        assert!(text.contains(old), "no {old:?} in {path}");
        self.write(path, &text.replacen(old, new, 1));
    }

    pub fn open(
        &self,
        on_event: Option<Box<dyn Fn(salsa::Event) + Send + Sync>>,
    ) -> (Database, Package) {
        let files = Arc::clone(&self.files);
        let read = move |path: &Path| match files.lock().unwrap().get(path) {
            Some(text) => Ok(text.clone().into()),
            None if path.starts_with(riddle_driver::STD_ROOT) => riddle_driver::read_source(path),
            None => Err("no such file".to_owned()),
        };
        let mut db = riddle_driver::new_database(Arc::new(read), on_event);
        let has_library = self.files.lock().unwrap().contains_key(Path::new(LIBRARY));
        let library = has_library.then(|| {
            let spec = PackageSpec {
                kind: PackageKind::Library,
                ..PackageSpec::loose_file(LIBRARY.as_ref())
            };
            Dependency { name: sym!("library"), package: riddle_driver::add_package(&mut db, spec) }
        });
        let spec = PackageSpec {
            dependencies: library.into_iter().collect(),
            features: self.features.clone(),
            ..PackageSpec::loose_file("main.rid".as_ref())
        };
        let package = riddle_driver::add_package(&mut db, spec);
        (db, package)
    }

    pub fn cache_directory(&self) -> PathBuf {
        self.directory.path().join("cache")
    }

    pub fn executable(&self) -> PathBuf {
        self.directory.path().join("program")
    }

    pub fn build(&self) -> (Effort, Outcome) {
        self.make(true)
    }

    pub fn check(&self) -> (Effort, Outcome) {
        self.make(false)
    }

    fn make(&self, builds: bool) -> (Effort, Outcome) {
        let (db, package) = self.open(None);
        self.make_in(&db.untracked(), package, builds)
    }

    pub fn make_in(&self, db: &Database, package: Package, builds: bool) -> (Effort, Outcome) {
        let (artifact, path) = (&Artifact::Executable(package.root(db)), &self.executable());
        let request = Request {
            packages: &packages(db, package),
            check: &CheckOptions { programs: vec![package], ..CheckOptions::default() },
            product: builds.then_some(Product { artifact, options: &self.options, path }),
            cache: &Cache::at(&self.cache_directory()),
        };
        let made = riddle_driver::make(db, &request);
        let output =
            (builds && !made.diagnostics.iter().any(Diagnostic::is_error)).then(|| run(path));
        let diagnostics = made.diagnostics.iter().map(|found| describe(db, found)).collect();
        (made.effort, Outcome { diagnostics, output })
    }

    /// Builds, which must take `effort` and give a program that prints `expected`.
    #[track_caller]
    pub fn expect(&self, effort: Effort, expected: &str) {
        let (took, outcome) = self.build();
        assert_eq!(
            (took, outcome.output.as_deref()),
            (effort, Some(expected)),
            "{:?}",
            outcome.diagnostics
        );
    }
}

/// `program`, after its dependencies other than `std`.
pub fn packages(db: &Database, program: Package) -> Vec<Package> {
    let all = program.dependencies(db).iter().map(|it| it.package).chain([program]);
    all.filter(|package| package.kind(db) != PackageKind::Std).collect()
}

fn run(program: &Path) -> String {
    // A child of another test may, until it starts its own program, still hold this file open.
    let output = loop {
        match Command::new(program).env_remove("RUST_BACKTRACE").output() {
            Err(error) if error.kind() == std::io::ErrorKind::ExecutableFileBusy => {
                std::thread::yield_now()
            }
            output => break output.unwrap(),
        }
    };
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

pub fn describe(db: &Database, diagnostic: &Diagnostic) -> String {
    let labels = diagnostic.primary.iter().chain(&diagnostic.secondary).map(|label| {
        let (file, range) = label.at.resolve(db, riddle_hir::locate);
        let start = line_column(db, file, range.start);
        format!("{}:{}:{} {}", file.path(db).display(), start.line, start.column, label.message)
    });
    let notes = diagnostic.notes.iter().map(|note| note.message.clone());
    format!("{} {:?}", diagnostic.message, labels.chain(notes).collect::<Vec<_>>())
}
