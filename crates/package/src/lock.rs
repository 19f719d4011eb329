//! `Clue.lock`, which pins the commit of every git dependency.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use riddle_base::{Db, TextRange};
use riddle_diagnostics::Location;
use toml_edit::{Array, ArrayOfTables, Document, DocumentMut, Table, value};

use crate::git::is_commit;
use crate::problem::{Result, unloadable};
use crate::{Graph, Origin};

const LOCK_NAME: &str = "Clue.lock";
const FORMAT: i64 = 1;

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    name: String,
    version: String,
    /// For a git package, its source's key and its commit.
    pin: Option<(String, String)>,
    dependencies: Vec<String>,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Lock {
    entries: Vec<Entry>,
}

pub(crate) fn lock_path(root: &Path) -> PathBuf {
    root.join(LOCK_NAME)
}

impl Lock {
    /// `None` if the workspace at `root` has no lock file.
    pub fn read(db: &dyn Db, root: &Path) -> Result<Option<Lock>> {
        let path = lock_path(root);
        let file = db.file(&path);
        let damaged = |reason: &str| {
            unloadable(format!("cannot read `{LOCK_NAME}`: {}", reason.trim()))
                .help("restore it from version control, or delete it to pin the latest commits")
        };
        let text = match file.contents(db) {
            Ok(text) => text,
            Err(_) if !path.exists() => return Ok(None),
            Err(reason) => return Err(damaged(reason).into()),
        };
        let document = Document::parse(&**text).map_err(|error| {
            let span = error.span().unwrap_or_default();
            damaged(error.message()).primary(
                Location::Text(file, TextRange::new(span.start as u32, span.end as u32)),
                "",
            )
        })?;
        if document.get("version").and_then(|version| version.as_integer()) != Some(FORMAT) {
            return Err(damaged("this `clue` does not know its format").into());
        }
        let tables = document.get("package").and_then(|tables| tables.as_array_of_tables());
        let entries: Option<Vec<_>> = tables.into_iter().flatten().map(Entry::read).collect();
        let mut entries = entries.ok_or_else(|| damaged("a `[[package]]` is malformed"))?;
        entries.sort();
        Ok(Some(Lock { entries }))
    }

    pub fn of(graph: &Graph) -> Lock {
        let entry = |node: &crate::Node| {
            let names = node.edges.iter().map(|edge| graph.nodes[edge.to].package.name.clone());
            let mut dependencies: Vec<_> = names.collect();
            dependencies.sort();
            dependencies.dedup();
            let pin = match &node.origin {
                Origin::Git { source, commit, .. } => Some((source.lock_key(), commit.clone())),
                Origin::Member | Origin::Path => None,
            };
            Entry {
                name: node.package.name.clone(),
                version: node.package.version.to_string(),
                pin,
                dependencies,
            }
        };
        let mut entries: Vec<_> = graph.nodes.iter().map(entry).collect();
        entries.sort();
        Lock { entries }
    }

    /// The commit of each source, less the sources that hold a package which is `released`.
    pub fn pins(&self, released: impl Fn(&str) -> bool) -> BTreeMap<String, String> {
        let mut pins: BTreeMap<_, _> =
            self.entries.iter().filter_map(|entry| entry.pin.clone()).collect();
        for (source, _) in
            self.entries.iter().filter(|entry| released(&entry.name)).flat_map(|entry| &entry.pin)
        {
            pins.remove(source);
        }
        pins
    }

    /// Each package that `new` has at another commit, with the old commit and the new one.
    pub fn moved<'a>(&'a self, new: &'a Lock) -> impl Iterator<Item = [&'a str; 3]> {
        new.entries.iter().filter_map(|entry| {
            let (source, commit) = entry.pin.as_ref()?;
            let (_, old) =
                self.entries.iter().flat_map(|old| &old.pin).find(|old| old.0 == *source)?;
            (old != commit).then_some([&*entry.name, old, commit])
        })
    }

    /// The first package on which two locks disagree.
    pub fn difference(&self, new: &Lock) -> Option<String> {
        let only_in = |a: &Lock, b: &Lock| {
            a.entries
                .iter()
                .find(|entry| !b.entries.contains(entry))
                .map(|entry| entry.name.clone())
        };
        only_in(new, self).or_else(|| only_in(self, new))
    }

    pub fn to_toml(&self) -> String {
        let mut document = DocumentMut::new();
        document["version"] = value(FORMAT);
        document["package"] =
            self.entries.iter().map(Entry::table).collect::<ArrayOfTables>().into();
        format!("# Written by clue. Keep it in version control, and do not edit it.\n{document}")
    }
}

impl Entry {
    fn read(table: &Table) -> Option<Entry> {
        let text = |key| Some(table.get(key)?.as_str()?.to_owned());
        let pin = match text("source") {
            Some(source) => {
                let (key, commit) =
                    source.rsplit_once('#').filter(|(_, commit)| is_commit(commit))?;
                Some((key.to_owned(), commit.to_owned()))
            }
            None => None,
        };
        let names =
            table.get("dependencies").and_then(|names| names.as_array()).into_iter().flatten();
        let dependencies =
            names.map(|name| Some(name.as_str()?.to_owned())).collect::<Option<_>>()?;
        Some(Entry { name: text("name")?, version: text("version")?, pin, dependencies })
    }

    fn table(&self) -> Table {
        let mut table = Table::new();
        table["name"] = value(&self.name);
        table["version"] = value(&self.version);
        if let Some((source, commit)) = &self.pin {
            table["source"] = value(format!("{source}#{commit}"));
        }
        if !self.dependencies.is_empty() {
            table["dependencies"] = value(Array::from_iter(&self.dependencies));
        }
        table
    }
}
