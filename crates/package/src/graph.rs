//! Follows dependencies from the members of a workspace to every package that they may need.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use riddle_base::Db;
use riddle_base::graph::components;

use crate::lock::{Lock, lock_path};
use crate::problem::{Problems, Result, failure, suggest, unloadable};
use crate::{Dependency, GitSource, Manifest, Package, Source, Workspace, edit};

/// An index into [`Graph::nodes`]. A member's is its index in the workspace.
pub type NodeId = usize;

/// Has no cycle, but through development dependencies.
#[derive(Debug)]
pub struct Graph {
    pub nodes: Vec<Node>,
}

#[derive(Debug)]
pub struct Node {
    pub package: Package,
    pub origin: Origin,
    /// Every dependency, optional ones too; development dependencies only for a member.
    pub edges: Vec<Edge>,
}

#[derive(Debug)]
pub struct Edge {
    pub dependency: Dependency,
    pub to: NodeId,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    Member,
    Path,
    Git { source: GitSource, commit: String, checkout: PathBuf },
}

impl Node {
    /// `name v1.0.0 (where it is)`
    pub fn describe(&self) -> String {
        let Package { name, version, directory, .. } = &self.package;
        match &self.origin {
            Origin::Git { source, commit, .. } => {
                format!("{name} v{version} ({}#{commit:.8})", source.describe())
            }
            Origin::Member | Origin::Path => format!("{name} v{version} ({})", directory.display()),
        }
    }
}

/// Which git dependencies move to their latest commit.
#[derive(Clone, Copy, Default)]
pub enum Update<'a> {
    #[default]
    Nothing,
    Everything,
    Packages(&'a [String]),
}

/// Is told a verb and its object as work is done.
type Status<'a> = &'a dyn Fn(&str, &str);

#[derive(Clone, Copy, Default)]
pub struct ResolveOptions<'a> {
    /// It is an error if the lock file would change.
    pub locked: bool,
    pub offline: bool,
    /// Leave the lock file as it is, even where it is out of date.
    pub read_only: bool,
    pub update: Update<'a>,
    pub status: Option<Status<'a>>,
}

impl ResolveOptions<'_> {
    pub(crate) fn say(&self, verb: &str, object: &str) {
        self.status.inspect(|status| status(verb, object));
    }
}

impl Graph {
    /// Resolves the dependencies of `workspace`, and brings its lock file up to date.
    pub fn resolve(db: &dyn Db, workspace: &Workspace, options: ResolveOptions) -> Result<Graph> {
        let old = Lock::read(db, &workspace.root)?;
        let released = |name: &str| match options.update {
            Update::Nothing => false,
            Update::Everything => true,
            Update::Packages(names) => names.iter().any(|named| named == name),
        };
        let pins = old.as_ref().map(|old| old.pins(released)).unwrap_or_default();
        let mut resolver = Resolver {
            db,
            root: &workspace.root,
            options,
            pins,
            nodes: Vec::new(),
            known: HashMap::new(),
        };
        for member in &workspace.members {
            resolver.add(member.clone(), Origin::Member);
        }
        let graph = resolver.finish()?;
        graph.forbid_cycles()?;
        if let Update::Packages(names) = options.update {
            names.iter().try_for_each(|name| graph.named(name).map(drop))?;
        }
        save_lock(&workspace.root, old, Lock::of(&graph), options)?;
        Ok(graph)
    }

    pub fn named(&self, name: &str) -> Result<NodeId> {
        let names = || self.nodes.iter().map(|node| node.package.name.as_str());
        let unknown =
            || suggest(failure(format!("there is no package `{name}` here")), name, names()).into();
        names().position(|known| known == name).ok_or_else(unknown)
    }

    fn forbid_cycles(&self) -> Result {
        let edges =
            |node: NodeId| self.nodes[node].edges.iter().filter(|edge| !edge.dependency.is_dev);
        let count = self.nodes.len();
        let groups = components(count, 0..count, |node| edges(node).map(|edge| edge.to));
        for group in groups.iter() {
            // Within a component, following any edges comes back to a package already seen.
            let mut path = vec![group.iter().copied().min().unwrap_or_default()];
            while let Some(edge) = edges(path[path.len() - 1]).find(|edge| group.contains(&edge.to))
            {
                let start = path.iter().position(|&seen| seen == edge.to);
                path.push(edge.to);
                if let Some(start) = start {
                    let names: Vec<_> =
                        path[start..].iter().map(|&node| &*self.nodes[node].package.name).collect();
                    let message = format!("dependency cycle: {}", names.join(" -> "));
                    return Err(unloadable(message)
                        .primary(edge.dependency.at, "this closes the cycle")
                        .into());
                }
            }
        }
        Ok(())
    }
}

fn save_lock(root: &Path, old: Option<Lock>, new: Lock, options: ResolveOptions) -> Result {
    if old.as_ref() == Some(&new) {
        return Ok(());
    }
    if options.locked && !options.read_only {
        let cause = match old.and_then(|old| old.difference(&new)) {
            Some(name) => format!("is out of date for package `{name}`"),
            None => "is missing".to_owned(),
        };
        let error = failure(format!("`Clue.lock` {cause}, and `--locked` forbids writing it"));
        return Err(error.help("run `clue fetch` without `--locked`, and commit the file").into());
    }
    for [name, from, to] in old.iter().flat_map(|old| old.moved(&new)) {
        options.say("Updating", &format!("{name} #{from:.8} -> #{to:.8}"));
    }
    if options.read_only { Ok(()) } else { edit::replace_file(&lock_path(root), &new.to_toml()) }
}

struct Resolver<'a> {
    db: &'a dyn Db,
    root: &'a Path,
    options: ResolveOptions<'a>,
    /// The commit of each git source, by its key in the lock file.
    pins: BTreeMap<String, String>,
    nodes: Vec<Node>,
    known: HashMap<PathBuf, NodeId>,
}

impl Resolver<'_> {
    fn add(&mut self, package: Package, origin: Origin) -> NodeId {
        *self.known.entry(package.directory.clone()).or_insert_with(|| {
            self.nodes.push(Node { package, origin, edges: Vec::new() });
            self.nodes.len() - 1
        })
    }

    fn finish(mut self) -> Result<Graph> {
        let mut from = 0;
        while let Some(node) = self.nodes.get(from) {
            let is_member = node.origin == Origin::Member;
            for dependency in node
                .package
                .dependencies
                .clone()
                .into_iter()
                .filter(|found| is_member || !found.is_dev)
            {
                let placed = |mut problems: Problems| {
                    for problem in problems.0.iter_mut().filter(|problem| problem.primary.is_none())
                    {
                        *problem =
                            problem.clone().primary(dependency.at, "needed for this dependency");
                    }
                    problems
                };
                let to = self.follow(from, &dependency).map_err(placed)?;
                verify(&dependency, &self.nodes[to]).map_err(placed)?;
                self.nodes[from].edges.push(Edge { dependency, to });
            }
            from += 1;
        }
        Ok(Graph { nodes: self.nodes })
    }

    fn follow(&mut self, from: NodeId, dependency: &Dependency) -> Result<NodeId> {
        let Node { package, origin, .. } = &self.nodes[from];
        let path = match &dependency.source {
            Source::Path(path) => path,
            Source::Git(source) => {
                // A relative URL means the same repository only from the same directory.
                let mut source = source.clone();
                source.rebase(&package.directory, self.root);
                let pin = self.pins.get(&source.lock_key());
                let (commit, checkout) = source.check_out(self.root, pin, self.options)?;
                self.pins.insert(source.lock_key(), commit.clone());
                let package = Package::find(self.db, &checkout, Some(dependency.package_name()))?;
                return Ok(self.add(package, Origin::Git { source, commit, checkout }));
            }
        };
        let missing = |cause| {
            unloadable(format!(
                "cannot find dependency `{}` at `{}`: {cause}",
                dependency.key,
                path.display()
            ))
        };
        let directory = path.canonicalize().map_err(missing)?;
        let origin = match origin {
            Origin::Git { checkout, .. } if !directory.starts_with(checkout) => {
                return Err(unloadable(
                    "a path dependency of a git package must lie in its repository",
                )
                .into());
            }
            Origin::Git { .. } => origin.clone(),
            Origin::Member | Origin::Path => Origin::Path,
        };
        if let Some(&known) = self.known.get(&directory) {
            return Ok(known);
        }
        let is_workspace =
            || unloadable(format!("`{}` is a workspace, not a package", directory.display()));
        Ok(self.add(Manifest::read(self.db, &directory)?.package.ok_or_else(is_workspace)?, origin))
    }
}

/// Checks that a package is what `dependency` asks for, and fit to be one.
fn verify(dependency: &Dependency, Node { package, origin, .. }: &Node) -> Result {
    let Package { name, version, .. } = package;
    let mut sources =
        package.library().map(|library| &library.path).into_iter().chain(&package.c_sources);
    let stray = sources
        .find(|path| matches!(origin, Origin::Git { checkout, .. } if !path.starts_with(checkout)));
    // With a path there is no doubt which package is meant, so the key is free to differ.
    let error = if dependency.package.as_ref().is_some_and(|wanted| wanted != name) {
        unloadable(format!("the package there is `{name}`, not `{}`", dependency.package_name()))
    } else if let Some(wanted) =
        dependency.version.as_ref().filter(|wanted| !wanted.matches(version))
    {
        unloadable(format!("`{name}` is at version {version}, which does not match `{wanted}`"))
    } else if let Some(path) = stray {
        unloadable(format!("`{name}` names `{}`, which must lie in its repository", path.display()))
    } else if package.library().is_none() {
        unloadable(format!("`{name}` has no library to depend on"))
            .help("a library's root is `src/lib.rid`")
    } else {
        return Ok(());
    };
    Err(error.into())
}
