//! The shape of a function's reachable blocks: their order, predecessors and dominators.

use cranelift_entity::EntityRef;
use riddle_base::graph::Buckets;

use crate::{Block, Edge, Function, Value};

const UNREACHABLE: u32 = u32::MAX;

/// One edge, named by where it starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Incoming {
    pub from: Block,
    /// Its index among the edges of `from`'s terminator.
    pub edge: u32,
}

impl Incoming {
    pub fn args(self, function: &Function) -> &[Value] {
        &function.blocks[self.from].terminator.edges()[self.edge as usize].args
    }

    pub fn edge_mut(self, function: &mut Function) -> &mut Edge {
        &mut function.blocks[self.from].terminator.edges_mut()[self.edge as usize]
    }
}

pub(crate) struct Cfg {
    /// The reachable blocks, in reverse postorder.
    pub order: Vec<Block>,
    incoming: Buckets<Incoming>,
    nodes: Vec<Node>,
}

#[derive(Clone, Copy)]
struct Node {
    /// The index in `order`.
    rank: u32,
    /// The immediate dominator; for the entry, itself.
    dominator: Block,
    /// The block's subtree of the dominator tree is `first..first + size` in preorder.
    first: u32,
    size: u32,
}

/// The blocks that the entry reaches. Each terminator's first target comes as early as it can.
pub(crate) fn reverse_postorder(function: &Function) -> Vec<Block> {
    let mut order = Vec::with_capacity(function.blocks.len());
    let mut seen = vec![false; function.blocks.len()];
    let edges = |block: Block| function.blocks[block].terminator.edges().iter();
    let mut path = vec![(function.entry(), edges(function.entry()))];
    while let Some((block, rest)) = path.last_mut() {
        match rest.next_back() {
            Some(edge) if std::mem::replace(&mut seen[edge.block.index()], true) => {}
            Some(edge) => path.push((edge.block, edges(edge.block))),
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}

impl Cfg {
    pub fn new(function: &Function) -> Self {
        let order = reverse_postorder(function);
        let edges = order.iter().flat_map(|&from| {
            let edges = function.blocks[from].terminator.edges().iter().zip(0..);
            edges.map(move |(target, edge)| (target.block.index(), Incoming { from, edge }))
        });
        let incoming = Buckets::new(function.blocks.len(), edges);
        let unseen = Node { rank: UNREACHABLE, dominator: function.entry(), first: 0, size: 0 };
        let mut nodes = vec![unseen; function.blocks.len()];
        order.iter().zip(0..).for_each(|(block, rank)| nodes[block.index()].rank = rank);
        let mut cfg = Self { order, incoming, nodes };
        cfg.find_dominators();
        cfg.number_subtrees();
        cfg
    }

    /// Riddle has no `goto` and no pass enters a loop in its middle, so every edge that goes back
    /// goes to a dominator. One sweep over the forward edges therefore settles everything.
    fn find_dominators(&mut self) {
        // The join for which each block was last climbed past, so that no path is climbed twice.
        let mut climbed = vec![None; self.nodes.len()];
        for &block in &self.order[1..] {
            let sources = self.incoming(block).iter().map(|incoming| incoming.from);
            let forward = sources.filter(|&from| self.rank(from) < self.rank(block));
            let dominator = forward.reduce(|mut common, mut other| {
                while common != other && climbed[other.index()] != Some(block) {
                    let later =
                        if self.rank(common) > self.rank(other) { &mut common } else { &mut other };
                    climbed[later.index()] = Some(block);
                    *later = self.dominator(*later);
                }
                common
            });
            self.nodes[block.index()].dominator = dominator.expect("an earlier block leads here");
        }
    }

    pub fn common_dominator(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            let later = if self.rank(a) > self.rank(b) { &mut a } else { &mut b };
            *later = self.dominator(*later);
        }
        a
    }

    fn number_subtrees(&mut self) {
        for &block in self.order.iter().rev() {
            self.nodes[block.index()].size += 1;
            let Node { dominator, size, .. } = self.nodes[block.index()];
            if dominator != block {
                self.nodes[dominator.index()].size += size;
            }
        }
        let mut next_child = vec![1; self.nodes.len()];
        for &block in &self.order[1..] {
            let node = &mut self.nodes[block.index()];
            node.first = next_child[node.dominator.index()];
            next_child[node.dominator.index()] += node.size;
            next_child[block.index()] = node.first + 1;
        }
    }

    /// The edges from reachable blocks to `block`, in the order of their sources.
    #[inline]
    pub fn incoming(&self, block: Block) -> &[Incoming] {
        &self.incoming[block.index()]
    }

    #[inline]
    pub fn rank(&self, block: Block) -> u32 {
        self.nodes[block.index()].rank
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.rank(block) != UNREACHABLE
    }

    #[inline]
    pub fn dominator(&self, block: Block) -> Block {
        self.nodes[block.index()].dominator
    }

    /// Whether every path to `block` passes through `ancestor`, which may be `block` itself.
    #[inline]
    pub fn dominates(&self, ancestor: Block, block: Block) -> bool {
        let ancestor = &self.nodes[ancestor.index()];
        self.nodes[block.index()].first.wrapping_sub(ancestor.first) < ancestor.size
    }

    pub fn is_loop_header(&self, block: Block) -> bool {
        self.incoming(block).last().is_some_and(|last| self.rank(last.from) >= self.rank(block))
    }

    /// For each block, the blocks where its dominance ends.
    pub fn frontiers(&self) -> Buckets<Block> {
        let mut pairs = Vec::new();
        let mut latest = vec![None; self.nodes.len()];
        for &join in &self.order {
            for incoming in self.incoming(join) {
                let mut block = incoming.from;
                while block != self.dominator(join)
                    && latest[block.index()].replace(join) != Some(join)
                {
                    pairs.push((block.index(), join));
                    block = self.dominator(block);
                }
            }
        }
        Buckets::new(self.nodes.len(), pairs.iter().copied())
    }
}
