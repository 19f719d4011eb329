//! A graph as a tree, for people. A package whose branches are shown above is marked `(*)`.

use std::collections::HashSet;

use crate::{Features, Graph, NodeId};

impl Graph {
    /// `root` and what it depends on.
    pub fn tree(&self, root: NodeId, features: &Features, max_depth: usize) -> String {
        let needs = |node| features.edges(node, false).iter().map(|edge| edge.to).collect();
        let mut tree = Tree::draw(self, root, &needs, max_depth);
        let development = features.edges(root, true).into_iter().filter(|it| it.dependency.is_dev);
        let development: Vec<_> = development.map(|edge| edge.to).collect();
        if !development.is_empty() && max_depth > 0 {
            tree.text += "[dev-dependencies]\n";
            tree.branches(development, "", 1);
        }
        tree.text
    }

    /// `root` and what depends on it.
    pub fn inverted_tree(&self, root: NodeId, features: &Features, max_depth: usize) -> String {
        let users = |node| {
            let needs_it =
                |&user: &NodeId| features.edges(user, true).iter().any(|it| it.to == node);
            features.nodes().filter(needs_it).collect()
        };
        Tree::draw(self, root, &users, max_depth).text
    }
}

type Children<'a> = &'a dyn Fn(NodeId) -> Vec<NodeId>;

struct Tree<'a> {
    graph: &'a Graph,
    children: Children<'a>,
    max_depth: usize,
    shown: HashSet<NodeId>,
    text: String,
}

impl<'a> Tree<'a> {
    fn draw(graph: &'a Graph, root: NodeId, children: Children<'a>, max_depth: usize) -> Self {
        let text = graph.nodes[root].describe() + "\n";
        let mut tree = Self { graph, children, max_depth, shown: HashSet::from([root]), text };
        tree.branches(children(root), "", 1);
        tree
    }

    fn branches(&mut self, mut nodes: Vec<NodeId>, indent: &str, depth: usize) {
        if depth > self.max_depth {
            return;
        }
        nodes.sort_by_key(|&node| &self.graph.nodes[node].package.name);
        for (index, &node) in nodes.iter().enumerate() {
            let is_last = index + 1 == nodes.len();
            let (branch, trunk) =
                if is_last { ("└── ", "    ") } else { ("├── ", "│   ") };
            let children = (self.children)(node);
            let repeated =
                !children.is_empty() && depth < self.max_depth && !self.shown.insert(node);
            let mark = if repeated { " (*)" } else { "" };
            self.text += &format!("{indent}{branch}{}{mark}\n", self.graph.nodes[node].describe());
            if !repeated {
                self.branches(children, &format!("{indent}{trunk}"), depth + 1);
            }
        }
    }
}
