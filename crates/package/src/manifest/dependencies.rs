//! The tables of dependencies and features.

use std::path::Path;

use indexmap::IndexMap;
use semver::VersionReq;

use super::parse::valid_name;
use super::table::Table;
use super::{Dependency, GitReference, GitSource, Placed, Source, identifier};
use crate::features::Entry;
use crate::problem::{invalid, suggest};
use crate::workspace::normalize;

pub(super) fn read(directory: &Path, top: Table) -> Vec<Dependency> {
    let mut dependencies: Vec<Dependency> = Vec::new();
    for (section, is_dev) in [("dependencies", false), ("dev-dependencies", true)] {
        let Some(table) = top.table(section) else { continue };
        for found in table.keys().filter_map(|key| dependency(directory, table, key, is_dev)) {
            let name = identifier(&found.key);
            let clashes = |other: &Dependency| {
                identifier(&other.key) == name
                    && (other.is_dev == is_dev || other.source != found.source)
            };
            if name == "std" || dependencies.iter().any(clashes) {
                table.reject(found.at, format!("`{name}` already names another dependency"));
            }
            dependencies.push(found);
        }
    }
    dependencies
}

fn dependency(directory: &Path, section: Table, key: &str, is_dev: bool) -> Option<Dependency> {
    let at = section.key_location(key);
    let key = valid_name(&section, (key.to_owned(), at));
    if section.entries.get(&key)?.is_str() {
        return no_source(section, &key);
    }
    let table = section.table(&key)?.expecting("dependency");
    let source = match (table.string("path"), table.string("git"), git_reference(table)) {
        (Some((path, _)), None, GitReference::DefaultBranch) => {
            Source::Path(normalize(&directory.join(path)))
        }
        (None, Some(url), reference) => {
            Source::Git(GitSource { url: plain_word(table, url), reference })
        }
        (None, None, _) => return no_source(section, &key),
        (Some((_, at)), ..) => {
            table.reject(at, "`path` cannot go with `git`, `branch`, `tag` or `rev`");
            return None;
        }
    };
    let version = table.string("version").and_then(|(text, at)| {
        let error = invalid(format!("`{text}` is not a version requirement"));
        VersionReq::parse(&text)
            .map_err(|cause| table.report(error.primary(at, cause.to_string())))
            .ok()
    });
    let optional = table.flag("optional").unwrap_or(false);
    if optional && is_dev {
        table.reject(table.key_location("optional"), "a development dependency cannot be optional");
    }
    Some(Dependency {
        package: table.string("package").map(|name| valid_name(&table, name)),
        features: table.strings("features"),
        default_features: table.flag("default-features").unwrap_or(true),
        key,
        source,
        version,
        is_dev,
        optional,
        at,
    })
}

fn no_source(section: Table, key: &str) -> Option<Dependency> {
    let error = invalid(format!("dependency `{key}` needs a `path` or a `git` repository"));
    let help = format!("there is no registry; write `{key} = {{ path = \"../{key}\" }}`");
    section.report(error.primary(section.key_location(key), "").help(help));
    None
}

fn git_reference(table: Table) -> GitReference {
    let kinds = [
        ("branch", GitReference::Branch as fn(String) -> GitReference),
        ("tag", GitReference::Tag),
        ("rev", GitReference::Revision),
    ];
    let mut given = kinds.into_iter().filter_map(|(key, make)| Some((make, table.string(key)?)));
    let first = given.next();
    if let Some((_, (_, at))) = given.next() {
        table.reject(at, "give only one of `branch`, `tag` and `rev`");
    }
    first.map_or(GitReference::DefaultBranch, |(make, name)| make(plain_word(table, name)))
}

fn plain_word(table: Table, (word, at): Placed<String>) -> String {
    if let Some(fault) = crate::git::word_fault(&word) {
        table.reject(at, fault);
    }
    word
}

pub(super) fn features(
    top: Table,
    dependencies: &[Dependency],
) -> IndexMap<String, Vec<Placed<String>>> {
    let table = top.table("features");
    let declared =
        table.iter().flat_map(|table| table.keys().map(|key| (key.to_owned(), table.strings(key))));
    let mut features: IndexMap<_, _> = declared.collect();
    for Dependency { key, at, .. } in dependencies.iter().filter(|dependency| dependency.optional) {
        let entry = format!("dep:{key}");
        if !features.values().flatten().any(|(named, _)| *named == entry) {
            features.entry(key.clone()).or_default().push((entry, *at));
        }
    }
    let keys = |optional_only: bool| {
        dependencies
            .iter()
            .filter(move |found| found.optional || !optional_only)
            .map(|found| found.key.as_str())
    };
    for (entry, at) in features.values().flatten() {
        let (what, name, known): (_, _, Vec<_>) = match Entry::parse(entry) {
            Entry::Feature(name) => {
                ("feature", name, features.keys().map(String::as_str).collect())
            }
            Entry::Dependency(key) => ("optional dependency", key, keys(true).collect()),
            Entry::Forward { dependency, .. } => ("dependency", dependency, keys(false).collect()),
        };
        if !known.contains(&name) {
            top.report(suggest(
                invalid(format!("there is no {what} `{name}`")).primary(*at, ""),
                name,
                known,
            ));
        }
    }
    features
}
