//! Notices changes on disk, whether or not the client reports them.

use std::path::{Path, PathBuf};

use notify::event::ModifyKind;
use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher as _};
use rustc_hash::FxHashSet;

pub struct Watcher {
    /// `None` if the system has no watches to give.
    inner: Option<RecommendedWatcher>,
    directories: FxHashSet<PathBuf>,
}

impl Watcher {
    /// `changed` gets the paths, and whether any of them came or went.
    pub fn new(changed: impl Fn(Vec<PathBuf>, bool) + Send + 'static) -> Self {
        let handle = move |event: notify::Result<notify::Event>| match event {
            Ok(event) if !event.kind.is_access() => {
                let moved = matches!(
                    event.kind,
                    EventKind::Create(_)
                        | EventKind::Remove(_)
                        | EventKind::Modify(ModifyKind::Name(_))
                );
                changed(event.paths, moved);
            }
            _ => {}
        };
        Self { inner: notify::recommended_watcher(handle).ok(), directories: FxHashSet::default() }
    }

    /// Watches the directory of each of `files`, or else the nearest that exists. Returns the
    /// directories that are new, since those may have changed unseen.
    pub fn cover<'a>(&mut self, files: impl Iterator<Item = &'a Path>) -> Vec<PathBuf> {
        let parents: FxHashSet<_> =
            files.filter(|path| path.is_absolute()).filter_map(Path::parent).collect();
        let mut added = Vec::new();
        for parent in parents {
            let Some(directory) =
                parent.ancestors().find(|each| self.directories.contains(*each) || each.is_dir())
            else {
                continue;
            };
            if self.directories.insert(directory.to_owned())
                && self.inner.as_mut().is_some_and(|inner| {
                    inner.watch(directory, RecursiveMode::NonRecursive).is_ok()
                })
            {
                added.push(directory.to_owned());
            }
        }
        added
    }

    /// A watch ends with its directory, so one that is made again needs a new one.
    pub fn forget(&mut self, path: &Path) {
        self.directories.retain(|directory| !directory.starts_with(path));
    }
}
