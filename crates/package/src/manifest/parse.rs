//! Reads a manifest and checks every value in it.

use std::path::{Path, PathBuf};

use riddle_base::Db;
use riddle_diagnostics::Diagnostic;
use riddle_driver::Memory;
use semver::Version;
use toml_edit::Document;

use super::table::{Findings, Table};
use super::{MANIFEST_NAME, Manifest, Package, Placed, Target, TargetKind, dependencies, targets};
use crate::problem::{Problems, Result, invalid, not_toml, suggest, unloadable};
use crate::workspace::normalize;

impl Manifest {
    /// Reads the manifest in `directory`, which is absolute.
    pub fn read(db: &dyn Db, directory: &Path) -> Result<Manifest> {
        let path = directory.join(MANIFEST_NAME);
        let file = db.file(&path);
        let unreadable = |reason| unloadable(format!("cannot read `{}`: {reason}", path.display()));
        let text = file.contents(db).as_deref().map_err(unreadable)?;
        let findings = Findings { file, diagnostics: Default::default() };
        let document = Document::parse(text).map_err(|error| {
            not_toml(format!("`{MANIFEST_NAME}` is not valid TOML"))
                .primary(findings.at(error.span()), error.message().trim())
        })?;
        let top =
            Table { findings: &findings, entries: document.as_table(), at: findings.at(None) }
                .expecting("");
        let package = top.section("package").and_then(|table| package(directory, top, table));
        let members = top.section("workspace").map(|table| table.strings("crates"));
        if !top.keys().any(|key| matches!(key, "package" | "workspace")) {
            top.reject(top.at, "a manifest needs a `[package]` or a `[workspace]` table");
        } else if !top.entries.contains_key("package") {
            for key in
                top.keys().filter(|key| super::KEYS[0].1.contains(key) && *key != "workspace")
            {
                top.reject(
                    top.key_location(key),
                    format!("`{key}` belongs to a package, and there is no `[package]` here"),
                );
            }
        }
        let warnings = findings.diagnostics.into_inner();
        if warnings.iter().any(Diagnostic::is_error) {
            return Err(Problems(warnings));
        }
        Ok(Manifest { directory: directory.to_owned(), package, members, warnings })
    }
}

/// Why `name` cannot name a package, a target or a dependency. Such names become file names.
pub(crate) fn name_fault(name: &str) -> Option<String> {
    let allowed = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
    match name.chars().find(|&c| !allowed(c)) {
        _ if name.is_empty() => Some("a name cannot be empty".to_owned()),
        _ if name.starts_with('-') => Some("a name cannot start with `-`".to_owned()),
        Some(c) => {
            Some(format!("a name holds only letters, digits, `-` and `_`, but `{name}` has {c:?}"))
        }
        None => None,
    }
}

pub(super) fn valid_name(table: &Table, (name, at): Placed<String>) -> String {
    if let Some(fault) = name_fault(&name) {
        table.reject(at, fault);
    }
    name
}

/// A path of the manifest that must name a file.
pub(super) fn existing_file(
    table: &Table,
    directory: &Path,
    (path, at): Placed<String>,
) -> PathBuf {
    let file = normalize(&directory.join(&path));
    if !file.is_file() {
        table.reject(at, format!("there is no file `{path}`"));
    }
    file
}

fn package(directory: &Path, top: Table, table: Table) -> Option<Package> {
    let name = valid_name(&table, table.required("name")?);
    let version = table.string("version").and_then(|(text, at)| {
        let error = |cause: semver::Error| {
            invalid(format!("`{text}` is not a version")).primary(at, cause.to_string())
        };
        Version::parse(&text)
            .map_err(|cause| table.report(error(cause).help("a version looks like `1.0.0`")))
            .ok()
    });
    let dependencies = dependencies::read(directory, top);
    let features = dependencies::features(top, &dependencies);
    let build = top.section("build");
    let c_libraries = build.iter().flat_map(|build| build.strings("link")).map(|(library, at)| {
        if library.is_empty() || library.starts_with('-') || library.contains('/') {
            top.reject(at, "a C library is named as after `-l`, such as \"z\" for `libz`");
        }
        library
    });
    let c_sources = build.iter().flat_map(|build| build.strings("sources"));
    let targets = targets::read(directory, &name, top, table, &features);
    let runtime = top.section("runtime");
    if let (Some(runtime), [Target { kind: TargetKind::Library, .. }]) = (runtime, &targets[..]) {
        runtime
            .reject(runtime.at, "`[runtime]` is for programs, and this package has only a library");
    }
    Some(Package {
        directory: directory.to_owned(),
        version: version.unwrap_or(Version::new(0, 1, 0)),
        description: table.text("description"),
        authors: table.texts("authors"),
        license: table.text("license"),
        repository: table.text("repository"),
        default_run: default_run(table, &targets),
        targets,
        c_libraries: c_libraries.collect(),
        c_sources: c_sources.map(|path| existing_file(&top, directory, path)).collect(),
        overflow_checks: build.and_then(|build| build.flag("overflow-checks")),
        memory: runtime.map_or(Memory::Collector, |runtime| memory(directory, runtime)),
        name,
        dependencies,
        features,
    })
}

fn default_run(package: Table, targets: &[Target]) -> Option<String> {
    let (name, at) = package.string("default-run")?;
    let programs = targets.iter().filter(|target| target.kind == TargetKind::Binary);
    let programs = programs.map(|target| target.name.as_str());
    if programs.clone().all(|known| known != name) {
        let error = invalid(format!("there is no program `{name}`")).primary(at, "");
        package.report(suggest(error, &name, programs));
    }
    Some(name)
}

fn memory(directory: &Path, runtime: Table) -> Memory {
    match (runtime.flag("gc"), runtime.string("source")) {
        (Some(false), Some((_, at))) => {
            runtime
                .reject(at, "`source` replaces the collector, so it cannot go with `gc = false`");
            Memory::NoCollector
        }
        (Some(false), None) => Memory::NoCollector,
        (_, Some(source)) => Memory::Custom(existing_file(&runtime, directory, source)),
        (_, None) => Memory::Collector,
    }
}
