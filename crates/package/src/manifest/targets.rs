//! A package's targets: those that it declares, and those found in the usual places.

use std::fs;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::parse::{existing_file, valid_name};
use super::table::Table;
use super::{CrateType, Placed, Target, TargetKind, identifier};
use crate::problem::{invalid, suggest};

/// Directories beside the executables in `.clue/build`.
const RESERVED: [&str; 2] = ["examples", riddle_driver::TARGET_TRIPLE];

pub(super) fn read(
    directory: &Path,
    name: &str,
    top: Table,
    package: Table,
    features: &IndexMap<String, Vec<Placed<String>>>,
) -> Vec<Target> {
    let entry = package.string("entry").map(|entry| existing_file(&package, directory, entry));
    let mut targets = Vec::from_iter(library(directory, name, top));
    let main = entry.or_else(|| Some(directory.join("src/main.rid")).filter(|main| main.is_file()));
    // An `entry` may also point at the library's own root.
    let main = main.filter(|main| targets.iter().all(|library| library.path != *main));
    for (kind, folder) in [
        (TargetKind::Binary, "src/bin"),
        (TargetKind::Test, "tests"),
        (TargetKind::Example, "examples"),
    ] {
        let mut found = discover(&directory.join(folder));
        if kind == TargetKind::Binary {
            found.splice(0..0, main.clone().map(|main| (name.to_owned(), main)));
        }
        let declared: Vec<_> = (top.sections(kind.as_str()).into_iter())
            .filter_map(|table| {
                Some((declared(directory, kind, table, &found, features)?, table.at))
            })
            .collect();
        found.retain(|(name, path)| {
            declared.iter().all(|(target, _)| target.name != *name && target.path != *path)
        });
        let found =
            found.into_iter().map(|(name, path)| (Target::new(kind, name, path), package.at));
        for (target, at) in declared.into_iter().chain(found) {
            if targets.iter().any(|other| (other.kind, &other.name) == (kind, &target.name)) {
                top.reject(
                    at,
                    format!("two `{}` targets are named `{}`", kind.as_str(), target.name),
                );
            } else if kind == TargetKind::Binary && RESERVED.contains(&&*target.name) {
                top.reject(
                    at,
                    format!(
                        "a program cannot be named `{}`, which is a build directory",
                        target.name
                    ),
                );
            }
            targets.push(target);
        }
    }
    if targets.is_empty() {
        let error =
            invalid(format!("package `{name}` has nothing to build")).primary(package.at, "");
        top.report(error.help("add `src/main.rid` for a program, or `src/lib.rid` for a library"));
    }
    targets
}

fn library(directory: &Path, package: &str, top: Table) -> Option<Target> {
    const DEFAULT_PATH: &str = "src/lib.rid";
    let mut library =
        Target::new(TargetKind::Library, identifier(package), directory.join(DEFAULT_PATH));
    library.crate_types = vec![CrateType::Riddle];
    let Some(table) = top.section("lib") else { return library.path.is_file().then_some(library) };
    library.name =
        table.string("name").map_or(library.name, |name| identifier(&valid_name(&table, name)));
    library.path = existing_file(
        &table,
        directory,
        table.string("path").unwrap_or((DEFAULT_PATH.to_owned(), table.at)),
    );
    let crate_type = |(name, at): Placed<String>| {
        let known = CrateType::ALL.into_iter().find(|known| known.as_str() == name);
        if known.is_none() {
            let error = invalid(format!("unknown `crate-type` `{name}`")).primary(at, "");
            table.report(suggest(error, &name, CrateType::ALL.map(CrateType::as_str)));
        }
        known
    };
    if table.entries.contains_key("crate-type") {
        library.crate_types =
            table.strings("crate-type").into_iter().filter_map(crate_type).collect();
    }
    Some(library)
}

fn declared(
    directory: &Path,
    kind: TargetKind,
    table: Table,
    found: &[(String, PathBuf)],
    features: &IndexMap<String, Vec<Placed<String>>>,
) -> Option<Target> {
    let name = valid_name(&table, table.required("name")?);
    let main = directory.join("src/main.rid");
    let usual =
        found.iter().find(|found| found.0 == name).or(found.iter().find(|found| found.1 == main));
    let path = match usual {
        Some((_, path)) if !table.entries.contains_key("path") => path.clone(),
        _ => existing_file(&table, directory, table.required("path")?),
    };
    let required = table.strings("required-features").into_iter().map(|(feature, at)| {
        if !features.contains_key(&feature) {
            let error = invalid(format!("there is no feature `{feature}`")).primary(at, "");
            table.report(suggest(error, &feature, features.keys().map(String::as_str)));
        }
        feature
    });
    Some(Target { required_features: required.collect(), ..Target::new(kind, name, path) })
}

/// Each `NAME.rid` and `NAME/main.rid` in `folder`, by name.
fn discover(folder: &Path) -> Vec<(String, PathBuf)> {
    let target = |entry: fs::DirEntry| {
        let (file_name, path) = (entry.file_name().into_string().ok()?, entry.path());
        let (name, path) = match file_name.strip_suffix(".rid") {
            Some(stem) => (stem.to_owned(), path),
            None => (file_name, path.join("main.rid")),
        };
        // Any file name is safe to use again, but a hidden file is an editor's.
        let is_hidden = name.starts_with(['.', '#']);
        (path.is_file() && !is_hidden && !name.is_empty()).then_some((name, path))
    };
    let mut found: Vec<_> =
        fs::read_dir(folder).into_iter().flatten().flatten().filter_map(target).collect();
    found.sort();
    found
}
