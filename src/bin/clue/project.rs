//! Opens the workspace that a command is about, and picks packages and targets in it.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use riddle_base::{Database, Db};
use riddle_package::{
    Graph, NodeId, Plan, Problems, ResolveOptions, Result, Target, TargetKind, Update, Workspace,
    failure, suggest,
};
use serde_json::json;

use crate::cli::{Global, Members, Place, Targets};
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

    pub fn start(&self, place: &Place) -> PathBuf {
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

impl Members {
    pub fn select(&self, workspace: &Workspace) -> Result<Vec<NodeId>> {
        let mut selected = match workspace.current {
            _ if !self.workspace && !self.packages.is_empty() => {
                self.packages.iter().map(|name| member(workspace, name)).collect::<Result<_>>()?
            }
            Some(current) if !self.workspace => vec![current],
            _ => Vec::from_iter(0..workspace.members.len()),
        };
        selected.sort_unstable();
        selected.dedup();
        if selected.is_empty() {
            return Err(failure("this workspace has no packages")
                .help("`clue new NAME` adds one")
                .into());
        }
        Ok(selected)
    }
}

pub fn member(workspace: &Workspace, name: &str) -> Result<NodeId> {
    let names = || workspace.members.iter().map(|member| member.name.as_str());
    let unknown = || {
        suggest(failure(format!("this workspace has no package `{name}`")), name, names()).into()
    };
    names().position(|known| known == name).ok_or_else(unknown)
}

/// What a command does with targets, which decides those that it takes by default.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Build,
    Run,
    Test,
}

/// A target, and whether it is compiled for its tests.
pub type Choice<'a> = (NodeId, &'a Target, bool);

impl Targets {
    pub fn need_dev_dependencies(&self, purpose: Purpose) -> bool {
        let named = !self.example.is_empty() || !self.test.is_empty();
        purpose == Purpose::Test || named || self.examples || self.tests || self.all_targets
    }

    fn names(&self, kind: TargetKind) -> &[String] {
        match kind {
            TargetKind::Library => &[],
            TargetKind::Binary => &self.bin,
            TargetKind::Test => &self.test,
            TargetKind::Example => &self.example,
        }
    }

    /// Whether the flags, or their absence, ask for every target of this kind.
    fn wants_all(&self, kind: TargetKind, purpose: Purpose) -> bool {
        let has_names = !(self.bin.is_empty() && self.test.is_empty() && self.example.is_empty());
        let by_default = !(has_names || self.lib || self.bins || self.tests || self.examples);
        self.all_targets
            || match kind {
                TargetKind::Library => self.lib || by_default && purpose != Purpose::Run,
                TargetKind::Binary => self.bins || by_default,
                TargetKind::Test => self.tests || by_default && purpose == Purpose::Test,
                TargetKind::Example => self.examples,
            }
    }

    pub fn select<'a>(
        &self,
        plan: &Plan<'a>,
        members: &[NodeId],
        purpose: Purpose,
    ) -> Result<Vec<Choice<'a>>> {
        let of_member = |&node: &NodeId| {
            plan.graph.nodes[node].package.targets.iter().map(move |target| (node, target))
        };
        let targets: Vec<_> = members.iter().flat_map(of_member).collect();
        self.verify_names(&targets)?;
        let (mut chosen, mut held_back) = (Vec::new(), None);
        for (node, target) in targets {
            let is_named = self.names(target.kind).contains(&target.name);
            let is_wanted = is_named || self.wants_all(target.kind, purpose);
            let for_tests = (self.tests || self.all_targets) && target.kind != TargetKind::Example;
            let missing = plan.missing_features(node, target).join(",");
            if !missing.is_empty() {
                let error = failure(format!("`{}` needs features that are off", target.name));
                let error = error.help(format!("pass `--features {missing}`"));
                if is_named {
                    return Err(error.into());
                }
                held_back = held_back.or(is_wanted.then_some(error));
                continue;
            }
            let only_for_tests = purpose == Purpose::Test || target.kind == TargetKind::Test;
            chosen.extend((is_wanted && !only_for_tests).then_some((node, target, false)));
            chosen
                .extend((is_wanted && only_for_tests || for_tests).then_some((node, target, true)));
        }
        if chosen.is_empty() {
            let message = if purpose == Purpose::Run {
                "the package has no program"
            } else {
                "no target is selected"
            };
            return Err(held_back.unwrap_or_else(|| failure(message)).into());
        }
        Ok(chosen)
    }

    fn verify_names(&self, targets: &[(NodeId, &Target)]) -> Result {
        for kind in [TargetKind::Binary, TargetKind::Test, TargetKind::Example] {
            let known = || {
                targets
                    .iter()
                    .filter(|(_, target)| target.kind == kind)
                    .map(|(_, target)| target.name.as_str())
            };
            if let Some(name) =
                self.names(kind).iter().find(|name| known().all(|known| known != *name))
            {
                let error =
                    failure(format!("there is no `{}` target named `{name}`", kind.as_str()));
                return Err(suggest(error, name, known()).into());
            }
        }
        Ok(())
    }
}
