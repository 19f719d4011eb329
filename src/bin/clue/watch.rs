//! `clue watch`: one database for the whole session, so that an edit redoes only what it affects.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::Child;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use notify::{Event, RecursiveMode, Watcher};
use riddle_package::{BUILD_DIRECTORY, Problems, Result, failure};

use crate::cli::{Build, Task};
use crate::project::Context;
use crate::{compile, testing};

/// An editor saves a file in several steps.
const SETTLING_TIME: Duration = Duration::from_millis(25);

pub fn watch(context: &mut Context, task: Option<&Task>, default: &Build) -> Result<i32> {
    let (sender, events) = mpsc::channel();
    let cannot_watch = |cause: notify::Error| failure(format!("cannot watch for changes: {cause}"));
    let mut watcher = notify::recommended_watcher(sender).map_err(cannot_watch)?;
    let place = match task {
        Some(Task::Check(options) | Task::Build(options)) => &options.place,
        Some(Task::Run(options)) => &options.split(&context.invoked_in).0,
        Some(Task::Test(_)) | None => &default.place,
    };
    let mut watched: Vec<PathBuf> = Vec::new();
    loop {
        // A broken manifest is reported below, and stays watched so that it can be mended.
        let directories = match context.open(place) {
            Ok((workspace, graph)) => graph
                .nodes
                .into_iter()
                .map(|node| node.package.directory)
                .chain([workspace.root])
                .collect(),
            Err(problems) if context.db.files().len() == 1 => return Err(problems),
            Err(_) => Vec::new(),
        };
        for directory in directories.into_iter().chain(directories_read(context)) {
            if !watched.iter().any(|known| directory.starts_with(known)) {
                watcher.watch(&directory, RecursiveMode::Recursive).map_err(cannot_watch)?;
                watched.push(directory);
            }
        }
        let mut program = None;
        let outcome = perform(context, task, default, &mut program);
        context.conclude(outcome.map(|()| 0));
        context.console.status("Watching", "for changes; press Ctrl-C to stop");
        wait_for_change(context, &events)?;
        if let Some(mut program) = program {
            // It may have ended by itself.
            let _ = (program.kill(), program.wait());
        }
        context.console.forget();
    }
}

fn perform(
    context: &mut Context,
    task: Option<&Task>,
    default: &Build,
    program: &mut Option<Child>,
) -> Result {
    match task {
        None => compile::check(context, default),
        Some(Task::Check(options)) => compile::check(context, options),
        Some(Task::Build(options)) => compile::build(context, options),
        Some(Task::Test(options)) => testing::test(context, options).map(drop),
        Some(Task::Run(options)) => {
            let mut command = compile::build_program(context, options)?;
            let started = command.spawn();
            *program = Some(started.map_err(Problems::io("run", command.get_program().as_ref()))?);
            Ok(())
        }
    }
}

/// The directories of the manifests that have been read.
fn directories_read(context: &Context) -> Vec<PathBuf> {
    let files = context.db.files().into_iter().filter(|file| file.contents(&context.db).is_ok());
    let manifests = files
        .map(|file| file.path(&context.db))
        .filter(|path| path.ends_with(riddle_package::MANIFEST_NAME));
    manifests.filter_map(Path::parent).map(Path::to_owned).collect()
}

/// Returns once an input differs, with the database up to date.
fn wait_for_change(context: &mut Context, events: &Receiver<notify::Result<Event>>) -> Result {
    loop {
        let first = events.recv().map_err(|_| failure("the watcher has stopped"))?;
        let burst = std::iter::once(first)
            .chain(std::iter::from_fn(|| events.recv_timeout(SETTLING_TIME).ok()));
        let writes = burst.take(10_000).flatten().filter(|event| !event.kind.is_access());
        let mut paths: HashSet<PathBuf> = writes.flat_map(|event| event.paths).collect();
        paths.retain(|path| !path.parent().is_some_and(|parent| parent.ends_with(BUILD_DIRECTORY)));
        if paths.is_empty() {
            continue;
        }
        let known: HashSet<_> = context
            .db
            .files()
            .iter()
            .flat_map(|file| std::path::absolute(file.path(&context.db)))
            .collect();
        // A C file or a new target is an input that the database does not hold.
        if reload(context) || paths.iter().any(|path| !known.contains(path) && is_source(path)) {
            return Ok(());
        }
    }
}

/// Reads every file again, and returns whether any has changed.
fn reload(context: &mut Context) -> bool {
    context.db.files().into_iter().filter(|&file| context.db.reload(file)).count() > 0
}

fn is_source(path: &Path) -> bool {
    let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    let is_built = path.ancestors().any(|directory| directory.ends_with(BUILD_DIRECTORY));
    !is_hidden
        && !is_built
        && path.extension().is_some_and(|found| found == "rid" || found == "c" || found == "h")
}
