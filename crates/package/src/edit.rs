//! Changes to a manifest that keep its comments, layout and line endings.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use toml_edit::{Array, DocumentMut, InlineTable, Item, TableLike, Value, value};

use crate::Source;
use crate::features::Entry;
use crate::problem::{Problems, Result, failure, not_toml, suggest};
use crate::workspace::relative;

const SOURCE_KEYS: [&str; 5] = ["path", "git", "branch", "tag", "rev"];

/// A dependency to add. Of one that is there already, what is left out here is kept.
pub struct Addition {
    pub key: String,
    pub package: Option<String>,
    /// A path is absolute.
    pub source: Option<Source>,
    pub is_dev: bool,
    pub optional: bool,
    pub features: Vec<String>,
    pub no_default_features: bool,
}

pub fn section_name(is_dev: bool) -> &'static str {
    if is_dev { "dev-dependencies" } else { "dependencies" }
}

/// Replaces a user's file in one step, keeping its permissions and any link to it.
pub fn replace_file(path: &Path, text: &str) -> Result {
    let target = path.canonicalize().or_else(|_| std::path::absolute(path));
    let replace = |target: std::path::PathBuf| {
        let kept = fs::metadata(&target).map(|metadata| metadata.permissions()).ok();
        if kept.as_ref().is_some_and(fs::Permissions::readonly) {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        let mut builder = tempfile::Builder::new();
        builder.prefix(".riddle-").permissions(fs::Permissions::from_mode(0o666));
        let mut file = builder.tempfile_in(target.parent().unwrap_or(&target))?;
        file.write_all(text.as_bytes())?;
        kept.map_or(Ok(()), |kept| file.as_file().set_permissions(kept))?;
        Ok(file.persist(&target).map(drop)?)
    };
    target.and_then(replace).map_err(Problems::io("write", path))
}

fn edit(text: &str, change: impl FnOnce(&mut DocumentMut) -> Result) -> Result<String> {
    let body = text.trim_start_matches('\u{feff}');
    let mut document =
        body.parse().map_err(|error: toml_edit::TomlError| not_toml(error.message()))?;
    change(&mut document)?;
    let mut edited = document.to_string();
    if body.contains("\r\n") {
        edited = edited.replace("\r\n", "\n").replace('\n', "\r\n");
    }
    Ok(text[..text.len() - body.len()].to_owned() + &edited)
}

fn table<'a>(item: &'a mut Item, name: &str) -> Result<&'a mut dyn TableLike> {
    Ok(item.as_table_like_mut().ok_or_else(|| failure(format!("`{name}` is not a table")))?)
}

/// The manifest `text` of the package in `directory`, with a dependency added or changed.
pub fn add_dependency(text: &str, directory: &Path, addition: &Addition) -> Result<String> {
    edit(text, |document| {
        let name = section_name(addition.is_dev);
        let section = table(document.entry(name).or_insert_with(toml_edit::table), name)?;
        if addition.source.is_none() && !section.contains_key(&addition.key) {
            let error =
                failure(format!("say where `{}` is, with `--path` or `--git`", addition.key));
            return Err(error.note("there is no registry of packages").into());
        }
        let item = section.entry(&addition.key).or_insert(value(InlineTable::new()));
        fill(table(item, &addition.key)?, directory, addition);
        item.as_inline_table_mut().into_iter().for_each(InlineTable::fmt);
        Ok(())
    })
}

fn fill(entry: &mut dyn TableLike, directory: &Path, addition: &Addition) {
    let way = |path: &Path| relative(directory, path).to_string_lossy().into_owned();
    let mut settings: Vec<(&str, Value)> = match &addition.source {
        None => Vec::new(),
        Some(Source::Path(path)) => vec![("path", way(path).into())],
        Some(Source::Git(source)) => [("git", (&source.url).into())]
            .into_iter()
            .chain(source.reference.setting().map(|(key, name)| (key, name.into())))
            .collect(),
    };
    for key in SOURCE_KEYS
        .iter()
        .filter(|key| !settings.is_empty() && settings.iter().all(|setting| setting.0 != **key))
    {
        entry.remove(key);
    }
    settings.extend(addition.package.as_ref().map(|name| ("package", name.into())));
    settings.extend(addition.optional.then(|| ("optional", true.into())));
    settings.extend(addition.no_default_features.then(|| ("default-features", false.into())));
    for (key, mut setting) in settings {
        let slot = entry.entry(key).or_insert(Item::None);
        *setting.decor_mut() = slot.as_value().map(|old| old.decor().clone()).unwrap_or_default();
        *slot = Item::Value(setting);
    }
    for feature in &addition.features {
        let features = entry.entry("features").or_insert(value(Array::new())).as_array_mut();
        let lacking = features
            .filter(|features| features.iter().all(|known| known.as_str() != Some(feature)));
        lacking.into_iter().for_each(|features| features.push(feature));
    }
}

/// The manifest `text` without a dependency, or the mentions of it in `[features]`.
pub fn remove_dependency(text: &str, key: &str, is_dev: bool) -> Result<String> {
    edit(text, |document| {
        let keys = |document: &DocumentMut, is_dev| -> Vec<String> {
            let section = document.get(section_name(is_dev)).and_then(Item::as_table_like);
            section
                .iter()
                .flat_map(|section| section.iter())
                .map(|(key, _)| key.to_owned())
                .collect()
        };
        let (name, own) = (section_name(is_dev), keys(document, is_dev));
        let in_other = keys(document, !is_dev).iter().any(|other| other == key);
        if !own.iter().any(|known| known == key) {
            let error = failure(format!("`{key}` is not in `[{name}]`"));
            return Err(match in_other {
                true => error.help(format!(
                    "it is in `[{}]`, which `--dev` selects or not",
                    section_name(!is_dev)
                )),
                false => suggest(error, key, own.iter().map(String::as_str)),
            }
            .into());
        }
        table(&mut document[name], name)?.remove(key);
        let features = document.get_mut("features").and_then(Item::as_table_like_mut);
        if let Some(features) = features.filter(|_| !(is_dev && in_other)) {
            forget_in_features(features, key);
        }
        Ok(())
    })
}

fn forget_in_features(features: &mut dyn TableLike, key: &str) {
    let is_declared = features.contains_key(key);
    let mentions = |entry: &str| match Entry::parse(entry) {
        Entry::Feature(name) => name == key && !is_declared,
        Entry::Dependency(dependency) | Entry::Forward { dependency, .. } => dependency == key,
    };
    for entries in features.iter_mut().filter_map(|(_, entries)| entries.as_array_mut()) {
        let first = entries.get(0).map(|first| first.decor().clone());
        entries.retain(|entry| !entry.as_str().is_some_and(mentions));
        if let Some((now_first, decor)) =
            entries.get_mut(0).zip(first).filter(|(entry, _)| has_plain_prefix(entry))
        {
            now_first.decor_mut().set_prefix(decor.prefix().cloned().unwrap_or_default());
        }
    }
}

fn has_plain_prefix(entry: &Value) -> bool {
    entry.decor().prefix().and_then(|prefix| prefix.as_str()) == Some(" ")
}

/// The manifest `text` of a workspace, with one more member.
pub(crate) fn add_member(text: &str, path: &str) -> Result<String> {
    edit(text, |document| {
        let crates = table(&mut document["workspace"], "workspace")?
            .entry("crates")
            .or_insert(value(Array::new()));
        crates.as_array_mut().into_iter().for_each(|crates| crates.push(path));
        Ok(())
    })
}
