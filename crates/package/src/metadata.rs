//! A graph as JSON, for other programs.

use serde_json::{Value, json};

use crate::{Features, Graph, Node, NodeId, Origin, Source, Target, Workspace};

impl Target {
    pub fn to_json(&self) -> Value {
        let crate_types: Vec<_> = self.crate_types.iter().map(|kind| kind.as_str()).collect();
        json!({
            "kind": [self.kind.as_str()],
            "crate_types": if crate_types.is_empty() { vec!["bin"] } else { crate_types },
            "name": self.name,
            "src_path": self.path.to_string_lossy(),
            "required-features": self.required_features,
        })
    }
}

impl Graph {
    /// What `clue metadata` prints, shaped like the output of `cargo metadata`.
    pub fn to_json(&self, workspace: &Workspace, features: &Features, members_only: bool) -> Value {
        let id = |node: NodeId| self.nodes[node].describe();
        let resolved = |node: NodeId| {
            let dependencies: Value =
                features.edges(node, true).iter().map(|edge| id(edge.to)).collect();
            json!({ "id": id(node), "dependencies": dependencies, "features": Vec::from_iter(features.of(node)) })
        };
        let resolve = json!({ "nodes": features.nodes().map(resolved).collect::<Value>(), "root": workspace.current.map(id) });
        let listed =
            self.nodes.iter().filter(|node| !members_only || node.origin == Origin::Member);
        json!({
            "version": 1,
            "packages": listed.map(package_json).collect::<Value>(),
            "workspace_members": (0..workspace.members.len()).map(id).collect::<Value>(),
            "resolve": (!members_only).then_some(resolve),
            "workspace_root": workspace.root.to_string_lossy(),
            "target_directory": workspace.build_directory().to_string_lossy(),
        })
    }
}

fn package_json(node: &Node) -> Value {
    let package = &node.package;
    let dependencies = package.dependencies.iter().map(|dependency| {
        let (path, source) = match &dependency.source {
            Source::Path(path) => (Some(path.to_string_lossy()), None),
            Source::Git(source) => (None, Some(format!("git+{}", source.describe()))),
        };
        json!({
            "name": dependency.package_name(),
            "rename": dependency.package.as_ref().map(|_| &dependency.key),
            "req": dependency.version.as_ref().map_or("*".to_owned(), ToString::to_string),
            "kind": dependency.is_dev.then_some("dev"),
            "optional": dependency.optional,
            "uses_default_features": dependency.default_features,
            "features": Vec::from_iter(dependency.features.iter().map(|(name, _)| name)),
            "path": path,
            "source": source,
        })
    });
    let features = package.features.iter().map(|(name, entries)| {
        (name.clone(), entries.iter().map(|(entry, _)| entry.as_str()).collect::<Value>())
    });
    let source = match &node.origin {
        Origin::Git { source, commit, .. } => Some(format!("git+{}#{commit}", source.describe())),
        Origin::Member | Origin::Path => None,
    };
    json!({
        "id": node.describe(),
        "name": package.name,
        "version": package.version.to_string(),
        "description": package.description,
        "authors": package.authors,
        "license": package.license,
        "repository": package.repository,
        "source": source,
        "manifest_path": package.manifest_path().to_string_lossy(),
        "targets": package.targets.iter().map(Target::to_json).collect::<Value>(),
        "dependencies": dependencies.collect::<Value>(),
        "features": features.collect::<Value>(),
    })
}
