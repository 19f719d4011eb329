//! The files that a build read, by content, so that no timestamp is ever trusted.

use std::path::PathBuf;

use riddle_base::{Db, File, par_map};
use serde::{Deserialize, Serialize};

use super::Key;
use crate::sources::is_embedded;

#[derive(Serialize, Deserialize)]
pub(crate) struct Inputs(Vec<(PathBuf, Option<Key>)>);

/// `None` for a file that cannot be read: that it is missing may matter too.
#[riddle_base::query(copy)]
pub(crate) fn content_key(db: &dyn Db, file: File) -> Option<Key> {
    Some(Key::of_bytes(file.contents(db).as_ref().ok()?.as_bytes()))
}

impl Inputs {
    /// The files that have been asked for and are `wanted`, but for those inside the compiler.
    pub fn read_by(db: &dyn Db, wanted: impl Fn(&std::path::Path) -> bool) -> Self {
        let mut files = db.database().files();
        files.retain(|file| !is_embedded(file.path(db)) && wanted(file.path(db)));
        files.sort_by_key(|file| file.path(db));
        Self(par_map(db, &files, |db, &file| (file.path(db).to_owned(), content_key(db, file))))
    }

    pub fn changed(&self, db: &dyn Db) -> Vec<File> {
        let changed = par_map(db, &self.0, |db, (path, key)| {
            Some(db.file(path)).filter(|&file| content_key(db, file) != *key)
        });
        changed.into_iter().flatten().collect()
    }
}
