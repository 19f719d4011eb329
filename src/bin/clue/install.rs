//! `install` and `uninstall`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use riddle::report;
use riddle_driver::Artifact;
use riddle_package::{
    Graph, Package, Problems, ResolveOptions, Result, Workspace, edit, failure, suggest,
};

use crate::cli::{Compile, Install, Members, Place, Profile, Targets, Uninstall};
use crate::compile::Job;
use crate::project::Context;
use crate::selection::Purpose;

/// A directory that programs are installed in, held against other processes.
struct Shelf {
    root: PathBuf,
    /// The package that each program came from.
    owners: BTreeMap<String, String>,
    _lock: File,
}

impl Shelf {
    const RECORD_NAME: &str = "installed.json";

    fn open(context: &Context, root: Option<&Path>) -> Result<Self> {
        let root =
            root.map_or_else(riddle_package::home, |root| Ok(context.invoked_in.join(root)))?;
        let _lock = context.lock(&root)?;
        let record = fs::read(root.join(Self::RECORD_NAME)).unwrap_or_default();
        let mut owners: BTreeMap<String, String> =
            serde_json::from_slice(&record).unwrap_or_default();
        // Whatever the record has come to say, it leads to no file outside `bin`.
        owners.retain(|program, _| Path::new(program).file_name() == Some(program.as_ref()));
        Ok(Self { root, owners, _lock })
    }

    fn directory(&self) -> PathBuf {
        self.root.join("bin")
    }

    fn packages(&self) -> BTreeSet<&str> {
        self.owners.values().map(String::as_str).collect()
    }

    fn programs_of(&self, package: &str) -> Vec<String> {
        let owned = self.owners.iter().filter(|(_, owner)| *owner == package);
        owned.map(|(program, _)| program.clone()).collect()
    }

    fn save(&self) -> Result {
        let text = format!("{:#}\n", serde_json::json!(self.owners));
        edit::replace_file(&self.root.join(Self::RECORD_NAME), &text)
    }
}

pub fn list(context: &Context, options: &Install) -> Result<i32> {
    let shelf = Shelf::open(context, options.root.as_deref())?;
    let entry =
        |package| format!("{package}:\n    {}\n", shelf.programs_of(package).join("\n    "));
    Ok(report::print(shelf.packages().into_iter().map(entry).collect::<String>()))
}

pub fn uninstall(context: &Context, options: &Uninstall) -> Result {
    let mut shelf = Shelf::open(context, options.root.as_deref())?;
    if let Some(name) = options.names.iter().find(|name| shelf.programs_of(name).is_empty()) {
        let error = failure(format!("package `{name}` is not installed"));
        return Err(suggest(error, name, shelf.packages()).into());
    }
    for name in &options.names {
        for program in shelf.programs_of(name) {
            let path = shelf.directory().join(&program);
            match fs::remove_file(&path) {
                Err(cause) if cause.kind() == ErrorKind::NotFound => {}
                outcome => outcome.map_err(Problems::io("remove", &path))?,
            }
            shelf.owners.remove(&program);
            context.console.status("Removed", path.display());
        }
    }
    shelf.save()
}

pub fn install(context: &mut Context, options: &Install) -> Result {
    let job = plan(context, options)?;
    let mut shelf = Shelf::open(context, options.root.as_deref())?;
    let directory = shelf.directory();
    for unit in &job.units {
        let (path, package) =
            (directory.join(&unit.target.name), &job.graph.nodes[unit.node].package.name);
        let owner = shelf.owners.insert(unit.target.name.clone(), package.clone());
        if path.symlink_metadata().is_ok() && owner.as_ref() != Some(package) && !options.force {
            let error =
                failure(format!("`{}` exists, and did not come from `{package}`", path.display()));
            return Err(error.help("`--force` replaces it").into());
        }
    }
    job.compile(context, "Compiling", |db, unit| {
        let main = riddle_hir::main_function(db, unit.package);
        Vec::from_iter(
            main.map(|main| (Artifact::Executable(main), directory.join(&unit.target.name))),
        )
    })?;
    shelf.save()?;
    for unit in &job.units {
        context.console.status("Installed", directory.join(&unit.target.name).display());
    }
    if !is_on_search_path(&directory) {
        context.console.status(
            "Note",
            format_args!("add `{}` to your PATH to run it by name", directory.display()),
        );
    }
    Ok(())
}

fn plan(context: &mut Context, options: &Install) -> Result<Job> {
    let (workspace, read_only) = match options.source.git() {
        None => (context.workspace(&Place { path: options.source.path.clone() })?, false),
        Some(git) => {
            let (_, checkout) = context.with_resolve_options(|resolve| {
                git.check_out(&context.invoked_in, None, resolve)
            })?;
            let workspace = Workspace::of_package(Package::find(
                &context.db,
                &checkout,
                options.name.as_deref(),
            )?);
            context.enter(&workspace)?;
            (workspace, true)
        }
    };
    let graph = context.with_resolve_options(|resolve| {
        Graph::resolve(&context.db, &workspace, ResolveOptions { read_only, ..resolve })
    })?;
    let members = Members { packages: Vec::from_iter(options.name.clone()), ..Members::default() }
        .select(&workspace)?;
    let targets = Targets { bin: options.bin.clone(), ..Targets::default() };
    let compile = Compile {
        profile: Profile::new(!options.debug),
        features: options.features.clone(),
        targets,
        ..Compile::default()
    };
    Job::new(context, workspace, graph, &members, &compile, Purpose::Install)
}

fn is_on_search_path(directory: &Path) -> bool {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default())
        .any(|entry| entry == directory)
}
