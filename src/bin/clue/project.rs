//! Opens the workspace that a command is about.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use riddle_base::{Database, Db};
use riddle_package::{Graph, Problems, ResolveOptions, Result, Update, Workspace};
use serde_json::json;

use crate::cli::{Global, Place};
use crate::console::Console;

pub struct Context {
    pub db: Database,
    pub console: Console,
    pub global: Global,
    /// Where the user is. The process itself moves to the root of the workspace.
    pub invoked_in: PathBuf,
}

impl Context {
    /// The exit status for `outcome`, after printing its problems.
    pub fn conclude(&mut self, outcome: Result<i32>) -> i32 {
        self.console.end_progress();
        outcome.unwrap_or_else(|problems| {
            self.console.diagnostics(&self.db, &problems.0, &json!({}));
            self.console.event(|| json!({ "reason": "build-finished", "success": false }));
            1
        })
    }

    fn start(&self, place: &Place) -> PathBuf {
        let path = self.global.manifest_path.as_ref().or(place.path.as_ref());
        path.map_or_else(|| self.invoked_in.clone(), |path| self.invoked_in.join(path))
    }

    pub fn workspace(&mut self, place: &Place) -> Result<Workspace> {
        self.console.base.get_or_insert_with(|| self.invoked_in.clone());
        let workspace = Workspace::find(&self.db, &self.start(place))?;
        self.enter(&workspace)?;
        Ok(workspace)
    }

    /// Moves to the root of `workspace`, so that its programs hold no absolute path.
    pub fn enter(&mut self, workspace: &Workspace) -> Result {
        std::env::set_current_dir(&workspace.root)
            .map_err(Problems::io("enter", &workspace.root))?;
        self.console.base = Some(workspace.root.clone());
        self.console.diagnostics(&self.db, &workspace.warnings, &json!({}));
        Ok(())
    }

    pub fn with_resolve_options<R>(&self, body: impl FnOnce(ResolveOptions) -> R) -> R {
        body(ResolveOptions {
            locked: self.global.locked || self.global.frozen,
            offline: self.global.offline || self.global.frozen,
            read_only: false,
            update: Update::Nothing,
            status: Some(&|verb, object| self.console.status(verb, object)),
        })
    }

    pub fn open(&mut self, place: &Place) -> Result<(Workspace, Graph)> {
        let workspace = self.workspace(place)?;
        let graph =
            self.with_resolve_options(|options| Graph::resolve(&self.db, &workspace, options))?;
        // Resolving may have written it, which the next build must not take for an edit.
        let lock = <dyn Db>::file(&self.db, &workspace.lock_path());
        self.db.reload(lock);
        Ok((workspace, graph))
    }

    /// Waits until no other `clue` is writing to `directory`, and keeps them out for as long as
    /// the result lives.
    pub fn lock(&self, directory: &Path) -> Result<File> {
        let path = directory.join("lock");
        let lock = || {
            fs::create_dir_all(directory)?;
            let file = File::options().create(true).append(true).open(&path)?;
            if let Err(TryLockError::WouldBlock) = file.try_lock() {
                self.console.status(
                    "Blocking",
                    format_args!("waiting for the lock on `{}`", directory.display()),
                );
                file.lock()?;
            }
            Ok(file)
        };
        lock().map_err(Problems::io("lock", &path))
    }
}
