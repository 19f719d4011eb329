//! Declares targets, and the libraries that they need, as packages of the database.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use riddle_base::graph::components;
use riddle_base::{Database, PackageKind, Symbol};
use riddle_driver::{BuildOptions, CheckOptions, Memory, PackageSpec, add_package};

use crate::manifest::identifier;
use crate::{
    Edge, FeatureRequest, Features, Graph, NodeId, Origin, ResolveOptions, Result, Target,
    TargetKind, Workspace,
};

/// How the targets of a graph are compiled.
pub struct Plan<'a> {
    pub graph: &'a Graph,
    pub features: Features<'a>,
    pub release: bool,
    /// The working directory. Sources under it get relative paths, which panics then show.
    pub base: Option<&'a Path>,
}

/// One target, ready to be checked and built.
#[derive(Clone, Debug)]
pub struct Unit {
    pub node: NodeId,
    pub target: Target,
    /// Compiled with `#[cfg(test)]`.
    pub test: bool,
    pub package: riddle_base::Package,
    /// Each library after those that it needs, and then `package`.
    pub packages: Vec<riddle_base::Package>,
    /// Where each of those comes from.
    pub nodes: Vec<NodeId>,
    pub check: CheckOptions,
    pub build: BuildOptions,
}

impl Plan<'_> {
    /// The features that `target` requires and that are off.
    pub fn missing_features<'t>(&self, node: NodeId, target: &'t Target) -> Vec<&'t str> {
        let is_off = |required: &&String| self.features.of(node).all(|on| on != *required);
        target.required_features.iter().filter(is_off).map(String::as_str).collect()
    }

    pub fn declare(&self, db: &mut Database, node: NodeId, target: &Target, test: bool) -> Unit {
        let package = &self.graph.nodes[node].package;
        let edges = self
            .features
            .edges(node, test || matches!(target.kind, TargetKind::Test | TargetKind::Example));
        let own_library = package.library().filter(|_| target.kind != TargetKind::Library);
        let libraries = self.declare_libraries(
            db,
            edges.iter().map(|edge| edge.to).chain(own_library.map(|_| node)),
        );
        let mut spec = self.spec(node, target, test, &edges, &libraries);
        spec.dependencies.extend(own_library.map(|library| riddle_base::Dependency {
            name: Symbol::new(&library.name),
            package: libraries[&node],
        }));
        let declared = add_package(db, spec);
        let (nodes, packages): (Vec<_>, Vec<_>) =
            libraries.into_iter().chain([(node, declared)]).unzip();
        let is_foreign =
            |node: &NodeId| matches!(self.graph.nodes[*node].origin, Origin::Git { .. });
        let build = self.build_options(node, target, test, &nodes);
        let check = CheckOptions {
            no_collector: build.memory == Memory::NoCollector,
            explain_escapes: false,
            programs: Vec::from_iter(
                (target.kind != TargetKind::Library && !test).then_some(declared),
            ),
            quiet: nodes
                .iter()
                .zip(&packages)
                .filter(|(node, _)| is_foreign(node))
                .map(|(_, &package)| package)
                .collect(),
        };
        Unit {
            node,
            target: target.clone(),
            test,
            package: declared,
            packages,
            nodes,
            check,
            build,
        }
    }

    fn declare_libraries(
        &self,
        db: &mut Database,
        roots: impl Iterator<Item = NodeId>,
    ) -> IndexMap<NodeId, riddle_base::Package> {
        let needs = |node| self.features.edges(node, false).into_iter().map(|edge| edge.to);
        let mut libraries = IndexMap::new();
        for &node in components(self.graph.nodes.len(), roots, needs).iter().flatten() {
            if let Some(library) = self.graph.nodes[node].package.library() {
                let spec =
                    self.spec(node, library, false, &self.features.edges(node, false), &libraries);
                libraries.insert(node, add_package(db, spec));
            }
        }
        libraries
    }

    fn spec(
        &self,
        node: NodeId,
        target: &Target,
        test: bool,
        edges: &[&Edge],
        libraries: &IndexMap<NodeId, riddle_base::Package>,
    ) -> PackageSpec {
        let dependency = |edge: &&Edge| riddle_base::Dependency {
            name: Symbol::new(&identifier(&edge.dependency.key)),
            package: libraries[&edge.to],
        };
        let mut dependencies: Vec<_> = edges.iter().map(dependency).collect();
        dependencies.sort_by_key(|dependency| dependency.name);
        dependencies.dedup();
        PackageSpec {
            name: identifier(&target.name),
            disambiguator: 2 * self.namesakes_before(node, target) + u32::from(test),
            root_file: self.shorten(&target.path),
            kind: if target.kind == TargetKind::Library {
                PackageKind::Library
            } else {
                PackageKind::Program
            },
            dependencies,
            features: self.features.of(node).cloned().collect(),
            debug_assertions: !self.release,
            test,
        }
    }

    /// How many earlier targets of the graph have the name of this one.
    fn namesakes_before(&self, node: NodeId, target: &Target) -> u32 {
        let others = self.graph.nodes[..node].iter().flat_map(|node| &node.package.targets);
        let siblings =
            self.graph.nodes[node].package.targets.iter().take_while(|&other| other != target);
        let name = identifier(&target.name);
        others.chain(siblings).filter(|other| identifier(&other.name) == name).count() as u32
    }

    fn shorten(&self, path: &Path) -> PathBuf {
        self.base.and_then(|base| path.strip_prefix(base).ok()).unwrap_or(path).to_owned()
    }

    fn build_options(
        &self,
        node: NodeId,
        target: &Target,
        test: bool,
        nodes: &[NodeId],
    ) -> BuildOptions {
        let package = &self.graph.nodes[node].package;
        let mut options = BuildOptions::profile(self.release);
        options.overflow_checks = package.overflow_checks.unwrap_or(options.overflow_checks);
        if target.kind != TargetKind::Library || test {
            options.memory = package.memory.clone();
        }
        // Dependents come first, as a linker wants.
        let mut seen = HashSet::new();
        for &node in nodes.iter().rev().filter(|&&node| seen.insert(node)) {
            let package = &self.graph.nodes[node].package;
            options.c_sources.extend(package.c_sources.iter().cloned());
            options.libraries.extend(package.c_libraries.iter().cloned());
        }
        options
    }
}

/// A workspace with every target of its members declared.
pub struct Project {
    pub workspace: Workspace,
    pub graph: Graph,
    pub units: Vec<Unit>,
}

/// Declares the workspace around `path` in `db`, with absolute paths and default features.
///
/// With `test`, targets see `#[cfg(test)]` and development dependencies, as an editor wants. This
/// fetches nothing and writes nothing in the workspace. Call it again after a manifest changes.
pub fn load(db: &mut Database, path: &Path, test: bool) -> Result<Project> {
    let workspace = Workspace::find(db, path)?;
    let options = ResolveOptions { offline: true, read_only: true, ..ResolveOptions::default() };
    let graph = Graph::resolve(db, &workspace, options)?;
    let members: Vec<_> = (0..workspace.members.len()).collect();
    let features = Features::resolve(&graph, &members, &FeatureRequest::default(), true)?;
    let plan = Plan { graph: &graph, features, release: false, base: None };
    let targets = members.iter().flat_map(|&node| {
        graph.nodes[node].package.targets.iter().map(move |target| (node, target))
    });
    let units = targets.map(|(node, target)| plan.declare(db, node, target, test)).collect();
    Ok(Project { workspace, graph, units })
}
