//! The commands that work on a package's files: `new`, `init`, `fmt` and `clean`.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use clap::Parser;
use riddle::format::{self, collect_modules};
use riddle_driver::TARGET_TRIPLE;
use riddle_package::scaffold::{self, Template};
use riddle_package::{Problems, Result, TargetKind, failure};

use crate::cli;
use crate::project::Context;

pub fn new(context: &mut Context, path: &Path, options: &cli::Template) -> Result {
    let is_empty_directory = fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_none());
    if path.symlink_metadata().is_ok() && !is_empty_directory {
        let error = failure(format!("`{}` already exists", path.display()));
        return Err(error.help("`clue init` makes a package in a directory that exists").into());
    }
    init(context, path, options)
}

pub fn init(context: &mut Context, path: &Path, options: &cli::Template) -> Result {
    let is_library = path.join("src/lib.rid").exists() && !path.join("src/main.rid").exists();
    let (template, noun) = match options {
        cli::Template { workspace: true, .. } => (Template::Workspace, "workspace"),
        _ if options.lib || is_library && !options.bin => (Template::Library, "library"),
        _ => (Template::Program, "program"),
    };
    let created = scaffold::create(
        &context.db,
        path,
        options.name.as_deref(),
        template,
        options.vcs == "git",
    )?;
    let joined = created.joined.map(|root| format!(", in the workspace at `{}`", root.display()));
    context
        .console
        .status("Created", format_args!("{noun} `{}`{}", created.name, joined.unwrap_or_default()));
    Ok(())
}

pub fn format(context: &mut Context, options: &cli::Format) -> Result<i32> {
    let workspace = context.workspace(&options.place)?;
    let mut files = BTreeSet::new();
    for package in
        options.members.select(&workspace)?.into_iter().map(|member| &workspace.members[member])
    {
        for target in &package.targets {
            let holds_data = matches!(target.kind, TargetKind::Test | TargetKind::Example);
            // Outside the package, the files around a target are someone else's.
            let directory =
                target.path.parent().filter(|directory| directory.starts_with(&package.directory));
            if files.insert(target.path.clone())
                && let Some(directory) = directory
            {
                collect_modules(directory, holds_data, &mut files);
            }
        }
    }
    let mut flags = options.flags;
    flags.merge(format::Flags::parse_from(&options.more));
    Ok(format::format_files(&context.db, &Vec::from_iter(files), flags, Some(&workspace.root)))
}

pub fn clean(context: &mut Context, options: &cli::Clean) -> Result {
    let workspace = context.workspace(&options.place)?;
    let directory = workspace.build_directory();
    let mut parts = Vec::from_iter(options.doc.then(|| PathBuf::from("doc")));
    if options.release {
        parts.extend(["build", "test"].map(|part| Path::new(part).join(TARGET_TRIPLE)));
    }
    // A package in the user's home directory shares `.clue` with their installed programs.
    let holds_home = riddle_package::home()
        .is_ok_and(|home| home.canonicalize().unwrap_or(home).starts_with(&directory));
    if parts.is_empty() && holds_home {
        parts.extend(["build", "test", "doc"].map(PathBuf::from));
    }
    let paths = match &parts[..] {
        [] => vec![directory.clone()],
        _ => parts.iter().map(|part| directory.join(part)).collect(),
    };
    let is_in_use = directory.is_dir() && !directory.is_symlink();
    let _lock = is_in_use.then(|| context.lock(&directory)).transpose()?;
    for path in paths.iter().filter(|path| path.symlink_metadata().is_ok()) {
        workspace.may_delete(path)?;
        fs::remove_dir_all(path).map_err(Problems::io("remove", path))?;
        context.console.status("Removed", path.display());
    }
    Ok(())
}
