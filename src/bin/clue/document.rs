//! `clue doc`.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use rayon::prelude::*;
use riddle_base::{Package, PackageKind};
use riddle_doc::{Contents, Output, Page};
use riddle_driver::{Cache, CheckOptions};
use riddle_package::{Problems, Result, TargetKind, Unit};

use crate::cli::Doc;
use crate::compile::Job;
use crate::project::Context;
use crate::selection::Purpose;

pub fn document(context: &mut Context, options: &Doc) -> Result {
    let mut job = Job::open(context, &options.build.place, &options.build.compile, Purpose::Build)?;
    drop_fronts(&mut job.units);
    let mut pages = own_pages(context, &job, options)?;
    if !options.no_deps {
        let db = &context.db;
        pages.extend(Cache::for_user().for_std(db, "doc", || riddle_doc::document_std(db)));
    }
    let build_directory = job.workspace.build_directory();
    let _lock = context.lock(&build_directory)?;
    let directory = build_directory.join("doc");
    if directory.exists() && !directory.join(riddle_doc::SEARCH_INDEX).exists() {
        job.workspace.may_delete(&directory)?;
    }
    replace_directory(&directory, &riddle_doc::files(&pages))
        .map_err(Problems::io("write", &directory))?;
    job.finish(context);
    let index = directory.join("index.html");
    context.console.status("Generated", index.display());
    if options.open {
        let browser =
            PathBuf::from(std::env::var_os("BROWSER").unwrap_or_else(|| "xdg-open".into()));
        Command::new(&browser).arg(index).status().map_err(Problems::io("run", &browser))?;
    }
    Ok(())
}

/// A program that shares its name with a library is only a front for it.
fn drop_fronts(units: &mut Vec<Unit>) {
    let is_library = |unit: &Unit| unit.target.kind == TargetKind::Library;
    let libraries: Vec<_> =
        units.iter().filter(|unit| is_library(unit)).map(|unit| unit.target.name.clone()).collect();
    units.retain(|unit| {
        is_library(unit) || !libraries.contains(&unit.target.name.replace('-', "_"))
    });
}

/// The summaries come from a check of every body, which is done once for all the units.
fn own_pages(context: &mut Context, job: &Job, options: &Doc) -> Result<Vec<Page>> {
    let Context { db, console, .. } = context;
    let selected: Vec<Package> = job.units.iter().map(|unit| unit.package).collect();
    let (mut all, mut nodes) = (selected.clone(), Vec::new());
    for unit in &job.units {
        push_new(&mut all, &unit.packages);
        push_new(&mut nodes, &unit.nodes);
    }
    nodes.iter().for_each(|&node| console.status("Documenting", job.graph.nodes[node].describe()));
    // Warnings are left to `check`.
    let check = CheckOptions { quiet: all.clone(), ..CheckOptions::default() };
    // The process ends sooner if this is never freed.
    let checked = Box::leak(Box::new(riddle_driver::check(db, &all, &check)));
    if let Some(unit) = job.units.first() {
        job.report(console, db, unit, "document", &checked.diagnostics)?;
    }
    let mut private = selected.clone();
    private.retain(|it| options.document_private_items || it.kind(db) == PackageKind::Program);
    let packages = if options.no_deps { &selected } else { &all };
    let contents = Contents { packages, private: &private, has_std: !options.no_deps };
    let pages = checked.analysis.as_ref().map(|it| riddle_doc::document(db, it, &contents));
    pages.ok_or(Problems(Vec::new()))
}

fn push_new<T: Copy + PartialEq>(list: &mut Vec<T>, more: &[T]) {
    for item in more {
        list.extend((!list.contains(item)).then_some(*item));
    }
}

/// The old pages stay until all the new ones are written.
fn replace_directory(directory: &Path, files: &[Output]) -> io::Result<()> {
    let scratch = tempfile::tempdir_in(directory.parent().unwrap_or(directory))?;
    let new = scratch.path().join("new");
    files.par_iter().try_for_each(|file| {
        let path = new.join(&file.path);
        fs::create_dir_all(path.parent().unwrap_or(&new))?;
        fs::write(path, &file.text)
    })?;
    if directory.symlink_metadata().is_ok() {
        fs::rename(directory, scratch.path().join("old"))?;
    }
    fs::rename(new, directory)
}
