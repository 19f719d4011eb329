//! `add`, `remove`, `fetch`, `update`, `tree` and `metadata`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use riddle::report;
use riddle_base::Db;
use riddle_package::edit::{self, Addition, section_name};
use riddle_package::{
    Features, Graph, Manifest, Package, Problems, ResolveOptions, Result, Source, Update,
    Workspace, failure,
};

use crate::cli::{self, Place, Section, feature_names};
use crate::project::Context;
use crate::selection::member;

pub fn add(context: &mut Context, options: &cli::Add) -> Result {
    let (source, found) = match (&options.source.path, options.source.git()) {
        (Some(path), _) => {
            let directory =
                context.invoked_in.join(path).canonicalize().map_err(Problems::io("find", path))?;
            let is_workspace =
                || failure(format!("`{}` is a workspace, not a package", path.display()));
            let package =
                Manifest::read(&context.db, &directory)?.package.ok_or_else(is_workspace)?;
            (Some(Source::Path(directory)), Some(package.name))
        }
        (None, Some(mut git)) => {
            let (_, checkout) = context.with_resolve_options(|resolve| {
                git.check_out(&context.invoked_in, None, resolve)
            })?;
            let package = Package::find(&context.db, &checkout, options.name.as_deref())?;
            let edited = edited_package(context, &options.section)?;
            git.rebase(&context.invoked_in, &edited.directory);
            (Some(Source::Git(git)), Some(package.name))
        }
        (None, None) => (None, None),
    };
    let key = options
        .rename
        .as_ref()
        .or(options.name.as_ref())
        .or(found.as_ref())
        .cloned()
        .unwrap_or_default();
    let addition = Addition {
        package: found.filter(|found| *found != key),
        key,
        source,
        is_dev: options.section.dev,
        optional: options.optional,
        features: feature_names(&options.features),
        no_default_features: options.no_default_features,
    };
    change_manifest(context, &options.section, |text, directory| {
        edit::add_dependency(text, directory, &addition)
    })?;
    context
        .console
        .status("Adding", format_args!("{} to {}", addition.key, section_name(addition.is_dev)));
    Ok(())
}

pub fn remove(context: &mut Context, options: &cli::Remove) -> Result {
    let is_dev = options.section.dev;
    change_manifest(context, &options.section, |text, _| {
        options
            .names
            .iter()
            .try_fold(text.to_owned(), |text, name| edit::remove_dependency(&text, name, is_dev))
    })?;
    for name in &options.names {
        context.console.status("Removing", format_args!("{name} from {}", section_name(is_dev)));
    }
    Ok(())
}

fn edited_package(context: &mut Context, section: &Section) -> Result<Package> {
    let mut workspace = context.workspace(&Place::default())?;
    let chosen = section
        .package
        .as_ref()
        .map(|name| member(&workspace, name))
        .transpose()?
        .or(workspace.current);
    let unclear =
        || failure("this manifest is a workspace's").help("choose a package with `-p NAME`");
    Ok(workspace.members.swap_remove(chosen.ok_or_else(unclear)?))
}

/// Saves the changed manifest, but only once the workspace is known to resolve with it.
fn change_manifest(
    context: &mut Context,
    section: &Section,
    change: impl FnOnce(&str, &Path) -> Result<String>,
) -> Result {
    let package = edited_package(context, section)?;
    let path = package.manifest_path();
    let text = change(<dyn Db>::file(&context.db, &path).text(&context.db), &package.directory)?;
    pretend(context, path.clone(), text.clone());
    let workspace = Workspace::find(&context.db, &package.directory)?;
    context.with_resolve_options(|options| {
        // Under `--locked`, resolving writes nothing either, and says if it would have to.
        let graph = Graph::resolve(
            &context.db,
            &workspace,
            ResolveOptions { read_only: !options.locked, ..options },
        )?;
        let everything = riddle_package::FeatureRequest { all: true, ..Default::default() };
        Features::resolve(&graph, &Vec::from_iter(0..workspace.members.len()), &everything, true)?;
        edit::replace_file(&path, &text)?;
        Graph::resolve(&context.db, &workspace, ResolveOptions { status: None, ..options })
            .map(drop)
    })
}

/// Starts over with a database in which the file at `path` holds `text`.
fn pretend(context: &mut Context, path: PathBuf, text: String) {
    let read = move |asked: &Path| {
        if asked == path { Ok(text.clone().into()) } else { riddle_driver::read_source(asked) }
    };
    context.db = riddle_driver::new_database(Arc::new(read), None);
}

pub fn fetch(context: &mut Context, place: &Place) -> Result {
    context.open(place).map(drop)
}

pub fn update(context: &mut Context, options: &cli::Update) -> Result {
    let workspace = context.workspace(&Place::default())?;
    let names = [&options.names[..], &options.packages].concat();
    let update = if names.is_empty() { Update::Everything } else { Update::Packages(&names) };
    let read_only = options.dry_run;
    context
        .with_resolve_options(|options| {
            Graph::resolve(&context.db, &workspace, ResolveOptions { update, read_only, ..options })
        })
        .map(drop)
}

pub fn tree(context: &mut Context, options: &cli::Tree) -> Result<i32> {
    let (workspace, graph) = context.open(&options.place)?;
    let members = options.members.select(&workspace)?;
    let features = Features::resolve(&graph, &members, &options.features.request(), true)?;
    let depth = options.depth.unwrap_or(usize::MAX);
    let trees = match &options.invert {
        Some(name) => vec![graph.inverted_tree(graph.named(name)?, &features, depth)],
        None => members.iter().map(|&root| graph.tree(root, &features, depth)).collect(),
    };
    Ok(report::print(trees.join("\n")))
}

pub fn metadata(context: &mut Context, options: &cli::Metadata) -> Result<i32> {
    let (workspace, graph) = context.open(&options.place)?;
    let members = Vec::from_iter(0..workspace.members.len());
    let features = Features::resolve(&graph, &members, &options.features.request(), true)?;
    Ok(report::print(format!("{}\n", graph.to_json(&workspace, &features, options.no_deps))))
}
