//! Decides which workspaces and loose files are loaded, and keeps their inputs current.

use std::path::{Path, PathBuf};

use riddle_driver::STD_ROOT;

use super::Server;
use crate::paths::{describes_packages, is_manifest};
use crate::root::Root;

/// How many directories above a loose file are searched for the root of its modules.
const MAX_ROOT_DISTANCE: usize = 4;

impl Server {
    /// The root that answers for `path`, or with no path all of them.
    pub(super) fn roots_for(&self, path: Option<&Path>) -> impl Iterator<Item = &Root> {
        let has = |root: &&Root| {
            path.is_some_and(|path| root.file(path).is_some() || path.starts_with(STD_ROOT))
        };
        let is_around = |root: &&Root| {
            root.path
                .parent()
                .zip(path)
                .is_some_and(|(directory, path)| path.starts_with(directory))
        };
        let chosen =
            self.roots.iter().filter(has).find(is_around).or_else(|| self.roots.iter().find(has));
        chosen.into_iter().chain(self.roots.iter().filter(move |_| path.is_none()))
    }

    /// Loads what the folders and the open files need, and lets go of the rest.
    pub(super) fn arrange_roots(&mut self) {
        let mut open: Vec<_> = self.buffers.read().keys().cloned().collect();
        // A file of `std` needs no root of its own, unless there is no other.
        open.sort_by_key(|path| {
            (path.starts_with(STD_ROOT), path.components().count(), path.clone())
        });
        let mut spare = std::mem::take(&mut self.roots);
        let manifests = self
            .folders
            .iter()
            .chain(&open)
            .filter_map(|path| Root::manifest_for(path, &self.buffers));
        for manifest in manifests.collect::<Vec<_>>() {
            if self.roots.iter().all(|root| root.path != manifest) {
                let root = self.take_root(&mut spare, manifest);
                self.roots.push(root);
            }
        }
        for path in open.iter().filter(|path| !describes_packages(path)) {
            if !self.roots.iter().any(|root| root.holds(path)) {
                let root = self.loose_root(&mut spare, path);
                self.roots.push(root);
            }
        }
    }

    fn take_root(&mut self, spare: &mut Vec<Root>, path: PathBuf) -> Root {
        match spare.iter().position(|root| root.path == path) {
            Some(index) => spare.swap_remove(index),
            None => {
                self.revision += 1;
                Root::new(path, &self.buffers, self.revision)
            }
        }
    }

    /// The `main.rid` or `lib.rid` that `path` is a module of, or else `path` as a program itself.
    fn loose_root(&mut self, spare: &mut Vec<Root>, path: &Path) -> Root {
        let directories = path.ancestors().skip(1).take(MAX_ROOT_DISTANCE);
        let candidates = directories
            .flat_map(|directory| ["main.rid", "lib.rid"].map(|name| directory.join(name)));
        for candidate in candidates.filter(|candidate| candidate != path && candidate.is_file()) {
            let root = self.take_root(spare, candidate);
            if root.holds(path) {
                return root;
            }
            spare.push(root);
        }
        let own = if path.starts_with(STD_ROOT) {
            Path::new(STD_ROOT).join("prelude.rid")
        } else {
            path.to_owned()
        };
        let mut root = self.take_root(spare, own);
        if path.starts_with(STD_ROOT) {
            root.programs = Default::default();
        }
        root
    }

    /// Reads again the files at or under `paths`. With `moved`, some have come or gone.
    pub(super) fn reload(&mut self, paths: &[PathBuf], moved: bool) {
        for root in &mut self.roots {
            let mut files = root.db.files();
            files.retain(|file| paths.iter().any(|path| file.path(&root.db).starts_with(path)));
            files.retain(|&file| root.db.reload(file));
            // Targets are found by listing directories, which the database does not see.
            let is_inside = |path: &PathBuf| {
                root.path.parent().is_some_and(|directory| path.starts_with(directory))
            };
            let may_add_target = moved && is_manifest(&root.path) && paths.iter().any(is_inside);
            let is_redeclared =
                may_add_target || files.iter().any(|file| describes_packages(file.path(&root.db)));
            if is_redeclared {
                root.load();
            }
            if is_redeclared || !files.is_empty() {
                self.revision += 1;
                root.revision = self.revision;
                root.focus = files.first().copied().filter(|_| files.len() == 1);
            }
        }
    }

    pub(super) fn changed_on_disk(&mut self, paths: &[PathBuf], moved: bool) {
        let is_source = |path: &PathBuf| {
            path.extension().is_none_or(|extension| extension == "rid") || describes_packages(path)
        };
        let is_hidden = |path: &PathBuf| {
            path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
        };
        let moved = moved && paths.iter().any(|path| is_source(path) && !is_hidden(path));
        if moved {
            paths.iter().for_each(|path| self.watcher.forget(path));
        }
        self.reload(paths, moved);
        if moved || paths.iter().any(|path| describes_packages(path)) {
            self.arrange_roots();
            self.publish();
        }
    }

    /// Watches every file that has been read so far.
    pub(super) fn watch(&mut self) {
        let files = self
            .roots
            .iter()
            .flat_map(|root| root.db.files().into_iter().map(|file| file.path(&root.db)));
        let added = self.watcher.cover(files);
        if !added.is_empty() {
            self.reload(&added, false);
        }
    }
}
