//! The commands that work on a package's files: `new`, `init`, `fmt`, `doc` and `clean`.

use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Command;

use riddle_package::scaffold::{self, Template};
use riddle_package::{MANIFEST_NAME, Problems, Result, TargetKind, failure};

use crate::cli::{self, Place};
use crate::compile::Job;
use crate::project::{Context, Purpose};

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
    Ok(riddle::format::format_files(
        &context.db,
        &Vec::from_iter(files),
        options.check,
        Some(&workspace.root),
    ))
}

/// Adds the sources under `directory`, whatever `#[cfg]` says of them. Where it `holds_data`, only
/// subdirectories that look like modules count.
fn collect_modules(directory: &Path, holds_data: bool, files: &mut BTreeSet<PathBuf>) {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    for entry in entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")) {
        let path = entry.path();
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            let is_module = path.join("mod.rid").exists() || path.with_extension("rid").exists();
            if !path.join(MANIFEST_NAME).exists() && (is_module || !holds_data) {
                collect_modules(&path, false, files);
            }
        } else if path.extension().is_some_and(|extension| extension == "rid") {
            files.insert(path);
        }
    }
}

pub fn document(context: &mut Context, options: &cli::Doc) -> Result {
    let mut job = Job::open(context, &options.build.place, &options.build.compile, Purpose::Build)?;
    // A program that shares its name with a library is only a front for it.
    let libraries: Vec<_> = job
        .units
        .iter()
        .filter(|unit| unit.target.kind == TargetKind::Library)
        .map(|unit| unit.target.name.clone())
        .collect();
    job.units.retain(|unit| {
        unit.target.kind == TargetKind::Library
            || !libraries.contains(&unit.target.name.replace('-', "_"))
    });
    job.compile(context, "Documenting", |_, _| Vec::new())?;
    let mut packages: Vec<_> = job.units.iter().map(|unit| unit.package).collect();
    let needed = job.units.iter().flat_map(|unit| unit.packages.iter().copied());
    for package in
        needed.chain([riddle_driver::std_package(&context.db)]).filter(|_| !options.no_deps)
    {
        packages.extend((!packages.contains(&package)).then_some(package));
    }
    let pages = riddle_doc::document(&context.db, &packages);
    let _lock = context.lock(&job.workspace.build_directory())?;
    let directory = job.workspace.build_directory().join("doc");
    remove_directory(&directory)?;
    for page in pages {
        let path = directory.join(page.path);
        let written = fs::create_dir_all(path.parent().unwrap_or(&directory))
            .and_then(|()| fs::write(&path, page.text));
        written.map_err(Problems::io("write", &path))?;
    }
    let index = directory.join("index.html");
    context.console.status("Generated", index.display());
    if options.open {
        let browser =
            PathBuf::from(std::env::var_os("BROWSER").unwrap_or_else(|| "xdg-open".into()));
        Command::new(&browser).arg(index).status().map_err(Problems::io("run", &browser))?;
    }
    Ok(())
}

pub fn clean(context: &mut Context, place: &Place) -> Result {
    let directory = context.workspace(place)?.build_directory();
    if riddle_package::home()
        .is_ok_and(|home| home.canonicalize().unwrap_or(home).starts_with(&directory))
    {
        // A package in the user's home directory shares `.clue` with their installed programs.
        ["build", "test", "doc"]
            .iter()
            .try_for_each(|part| remove_directory(&directory.join(part)))?;
    } else if directory.symlink_metadata().is_ok() {
        let _lock = (!directory.is_symlink()).then(|| context.lock(&directory)).transpose()?;
        remove_directory(&directory)?;
    }
    context.console.status("Removed", directory.display());
    Ok(())
}

/// Follows no symbolic link.
fn remove_directory(directory: &Path) -> Result {
    match fs::remove_dir_all(directory) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(()),
        outcome => outcome.map_err(Problems::io("remove", directory)),
    }
}
