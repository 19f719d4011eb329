//! Reuses the last build if none of its inputs has changed.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Compiled, Effort, Made, Maker, keys};
use crate::cache::Key;
use crate::cache::finding::Finding;
use crate::cache::inputs::Inputs;
use crate::cache::tables::{Decoder, Encoder, Tables};

/// The outcome of the last build that succeeded.
#[derive(Serialize, Deserialize)]
struct Latest {
    inputs: Inputs,
    tables: Tables,
    warnings: Vec<Finding>,
    objects: Vec<Key>,
    libraries: Vec<String>,
    /// `None` if the product depends on files that only the C tools know.
    output: Option<Stamp>,
}

/// Any change to a file changes its change time, which no program can set.
#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Stamp(PathBuf, u64, u64, i64, i64);

impl Stamp {
    pub fn of(path: &Path) -> Option<Self> {
        let file = std::fs::metadata(path).ok().filter(|it| it.is_file())?;
        Some(Self(path.to_owned(), file.ino(), file.len(), file.ctime(), file.ctime_nsec()))
    }
}

impl Maker<'_> {
    pub(super) fn reuse_latest(&self) -> Option<Made> {
        let (db, product) = (self.db, self.request.product);
        let latest: Latest = self.request.cache.load(self.key("latest"))?;
        if !latest.inputs.changed(db).is_empty() {
            return None;
        }
        let decoder = Decoder::new(&latest.tables);
        let diagnostics =
            latest.warnings.iter().map(|warning| warning.decode(db, &decoder)).collect();
        if product.is_none_or(|product| {
            latest.output.is_some() && latest.output == Stamp::of(product.path)
        }) {
            return Some(Made { diagnostics, effort: Effort::Fresh });
        }
        let objects = self.load_objects(&latest.objects)?;
        let compiled = Compiled { diagnostics, objects, libraries: latest.libraries };
        self.finish(compiled, Effort::Fresh).ok()
    }

    pub(super) fn save_latest(&self, compiled: &Compiled, output: Option<Stamp>) {
        let mut encoder = Encoder::default();
        let encode = |warning| Finding::encode(self.db, &mut encoder, warning);
        let latest = Latest {
            warnings: compiled.diagnostics.iter().map(encode).collect(),
            inputs: Inputs::read_by(self.db, |_| true),
            tables: encoder.tables,
            objects: keys(&compiled.objects),
            libraries: compiled.libraries.clone(),
            output,
        };
        self.request.cache.save(self.key("latest"), &latest);
    }
}
