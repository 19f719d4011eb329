//! Works out which features and optional dependencies are on. A package gets the union of all
//! that its dependents ask for.

use std::collections::{BTreeMap, BTreeSet};

use riddle_diagnostics::Location;

use crate::problem::{Result, failure, suggest};
use crate::{Edge, Graph, NodeId};

/// One element of a feature's list.
pub(crate) enum Entry<'a> {
    Feature(&'a str),
    /// `dep:name`
    Dependency(&'a str),
    /// `name/feature`, or with `weak`, `name?/feature`, which does not turn `name` on.
    Forward {
        dependency: &'a str,
        feature: &'a str,
        weak: bool,
    },
}

impl<'a> Entry<'a> {
    pub fn parse(text: &'a str) -> Self {
        match (text.strip_prefix("dep:"), text.split_once('/')) {
            (Some(key), _) => Entry::Dependency(key),
            (None, Some((key, feature))) => Entry::Forward {
                dependency: key.trim_end_matches('?'),
                feature,
                weak: key.ends_with('?'),
            },
            (None, None) => Entry::Feature(text),
        }
    }
}

/// What the command line asks of the selected packages.
#[derive(Clone, Debug, Default)]
pub struct FeatureRequest {
    pub features: Vec<String>,
    pub all: bool,
    pub no_default: bool,
}

#[derive(Debug, Default)]
struct State {
    features: BTreeSet<String>,
    /// The keys of the dependencies that are on.
    dependencies: BTreeSet<String>,
}

/// The state of every package that a build uses.
#[derive(Debug)]
pub struct Features<'a> {
    graph: &'a Graph,
    states: BTreeMap<NodeId, State>,
    /// The packages whose development dependencies count.
    developed: Vec<NodeId>,
}

/// An entry to apply to a package, and where it is written.
type Demand = (NodeId, String, Option<Location>);

impl<'a> Features<'a> {
    pub fn resolve(
        graph: &'a Graph,
        roots: &[NodeId],
        request: &FeatureRequest,
        with_dev: bool,
    ) -> Result<Self> {
        let developed = if with_dev { roots.to_vec() } else { Vec::new() };
        let mut features = Features { graph, states: BTreeMap::new(), developed };
        let mut demands = Vec::new();
        for &root in roots {
            features.enter(root, !request.no_default, &mut demands);
            let all = graph.nodes[root].package.features.keys().filter(|_| request.all);
            demands.extend(all.map(|feature| (root, feature.clone(), None)));
        }
        for feature in &request.features {
            demands.extend(requested(graph, roots, feature)?);
        }
        // A weak entry waits until its dependency is turned on, which may be never.
        loop {
            let (mut waiting, mut progress) = (Vec::new(), false);
            while let Some(demand) = demands.pop() {
                let applied = features.apply(&demand, &mut demands)?;
                progress |= applied;
                waiting.extend((!applied).then_some(demand));
            }
            if !progress {
                return Ok(features);
            }
            demands = waiting;
        }
    }

    /// The packages in use.
    pub fn nodes(&self) -> impl Iterator<Item = NodeId> {
        self.states.keys().copied()
    }

    pub fn of(&self, node: NodeId) -> impl Iterator<Item = &String> {
        self.states.get(&node).into_iter().flat_map(|state| &state.features)
    }

    /// The dependencies of `node` that are on.
    pub fn edges(&self, node: NodeId, with_dev: bool) -> Vec<&'a Edge> {
        let is_on = |edge: &&Edge| match &edge.dependency {
            dependency if dependency.is_dev => with_dev && self.developed.contains(&node),
            dependency => self
                .states
                .get(&node)
                .is_some_and(|state| state.dependencies.contains(&dependency.key)),
        };
        self.graph.nodes[node].edges.iter().filter(is_on).collect()
    }

    fn enter(&mut self, node: NodeId, with_default: bool, demands: &mut Vec<Demand>) {
        let found = &self.graph.nodes[node];
        if with_default && found.package.features.contains_key("default") {
            demands.push((node, "default".to_owned(), None));
        }
        if self.states.contains_key(&node) {
            return;
        }
        self.states.insert(node, State::default());
        let needed = self.candidates(node).filter(|edge| !edge.dependency.optional);
        demands.extend(needed.map(|edge| (node, format!("dep:{}", edge.dependency.key), None)));
    }

    fn candidates(&self, node: NodeId) -> impl Iterator<Item = &'a Edge> + use<'a> {
        let with_dev = self.developed.contains(&node);
        self.graph.nodes[node].edges.iter().filter(move |edge| with_dev || !edge.dependency.is_dev)
    }

    /// Returns `false` if the demand has to wait.
    fn apply(&mut self, (node, entry, at): &Demand, demands: &mut Vec<Demand>) -> Result<bool> {
        let (node, package) = (*node, &self.graph.nodes[*node].package);
        let edges = self.candidates(node);
        let state = self.states.entry(node).or_default();
        match Entry::parse(entry) {
            Entry::Feature(name) => {
                let Some(entries) = package.features.get(name) else {
                    let error =
                        failure(format!("package `{}` has no feature `{name}`", package.name));
                    let error = at.iter().fold(error, |error, &at| error.primary(at, ""));
                    return Err(
                        suggest(error, name, package.features.keys().map(String::as_str)).into()
                    );
                };
                if state.features.insert(name.to_owned()) {
                    demands
                        .extend(entries.iter().map(|(entry, at)| (node, entry.clone(), Some(*at))));
                }
            }
            Entry::Dependency(key) if state.dependencies.insert(key.to_owned()) => {
                for Edge { dependency, to } in edges.filter(|edge| edge.dependency.key == key) {
                    demands.extend(
                        dependency
                            .features
                            .iter()
                            .map(|(entry, at)| (*to, entry.clone(), Some(*at))),
                    );
                    self.enter(*to, dependency.default_features, demands);
                }
            }
            Entry::Dependency(_) => {}
            Entry::Forward { dependency, weak: true, .. }
                if !state.dependencies.contains(dependency) =>
            {
                return Ok(false);
            }
            Entry::Forward { dependency: key, feature, weak } => {
                for Edge { dependency, to } in edges.filter(|edge| edge.dependency.key == key) {
                    self.enter(*to, false, demands);
                    demands.extend([
                        (*to, feature.to_owned(), *at),
                        (node, format!("dep:{key}"), None),
                    ]);
                    if !weak && dependency.optional && package.features.contains_key(key) {
                        demands.push((node, key.to_owned(), None));
                    }
                }
            }
        }
        Ok(true)
    }
}

/// The demands that one word of `--features` makes: of each selected package that understands it.
fn requested(graph: &Graph, roots: &[NodeId], text: &str) -> Result<Vec<Demand>> {
    let demand = |&root: &NodeId| {
        let package = &graph.nodes[root].package;
        let entry = match Entry::parse(text) {
            Entry::Feature(name) if package.features.contains_key(name) => text,
            Entry::Forward { dependency, .. }
                if package.dependencies.iter().any(|found| found.key == dependency) =>
            {
                text
            }
            Entry::Forward { dependency, feature, .. } if dependency == package.name => feature,
            _ => return None,
        };
        Some((root, entry.to_owned(), None))
    };
    let demands: Vec<_> = roots.iter().filter_map(demand).collect();
    if demands.is_empty() {
        let known = roots
            .iter()
            .flat_map(|&root| graph.nodes[root].package.features.keys().map(String::as_str));
        return Err(suggest(failure(format!("there is no feature `{text}`")), text, known).into());
    }
    Ok(demands)
}
