//! `clue install`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use riddle_driver::Artifact;
use riddle_package::{Graph, Package, ResolveOptions, Result, Workspace, edit, failure};

use crate::cli::{Compile, Install, Members, Place, Targets};
use crate::compile::Job;
use crate::project::{Context, Purpose};

/// Beside `bin`, says which package each installed program came from.
const RECORD_NAME: &str = "installed.json";

pub fn install(context: &mut Context, options: &Install) -> Result {
    let root = options
        .root
        .as_ref()
        .map_or_else(riddle_package::home, |root| Ok(context.invoked_in.join(root)))?;
    let job = plan(context, options)?;
    let (directory, record_path) = (root.join("bin"), root.join(RECORD_NAME));
    let _lock = context.lock(&root)?;
    let record = fs::read(&record_path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
    let mut record: BTreeMap<String, String> = record.unwrap_or_default();
    for unit in &job.units {
        let (path, package) =
            (directory.join(&unit.target.name), &job.graph.nodes[unit.node].package.name);
        let owner = record.insert(unit.target.name.clone(), package.clone());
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
    edit::replace_file(&record_path, &format!("{:#}\n", serde_json::json!(record)))?;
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
    let members = Members { packages: Vec::from_iter(options.name.clone()), workspace: false }
        .select(&workspace)?;
    let targets = Targets { bin: options.bin.clone(), ..Targets::default() };
    let compile = Compile {
        release: !options.debug,
        features: options.features.clone(),
        targets,
        ..Compile::default()
    };
    Job::new(context, workspace, graph, &members, &compile, Purpose::Run)
}

fn is_on_search_path(directory: &Path) -> bool {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default())
        .any(|entry| entry == directory)
}
