//! Flat adjacency lists and strongly connected components, over dense indices.

use std::ops::Index;

/// A list of values for each key in `0..len`, all in one allocation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Buckets<T> {
    starts: Vec<u32>,
    values: Vec<T>,
}

impl<T> Default for Buckets<T> {
    fn default() -> Self {
        Self { starts: vec![0], values: Vec::new() }
    }
}

impl<T: Copy> Buckets<T> {
    /// Sorts `pairs` into `len` buckets, keeping their order within each.
    pub fn new(len: usize, pairs: impl Iterator<Item = (usize, T)> + Clone) -> Self {
        // Shifted by one, so that each cursor ends where the next bucket starts.
        let mut starts = vec![0; len + 2];
        pairs.clone().for_each(|(key, _)| starts[key + 2] += 1);
        for key in 2..starts.len() {
            starts[key] += starts[key - 1];
        }
        let total = starts.pop().unwrap_or(0) as usize;
        let mut values = pairs.clone().next().map_or(Vec::new(), |(_, any)| vec![any; total]);
        for (key, value) in pairs {
            values[starts[key + 1] as usize] = value;
            starts[key + 1] += 1;
        }
        Self { starts, values }
    }
}

impl<T> Buckets<T> {
    /// Adds a bucket under the next key.
    pub fn push(&mut self, values: impl IntoIterator<Item = T>) {
        self.values.extend(values);
        self.starts.push(self.values.len() as u32);
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &[T]> {
        (0..self.len()).map(|key| &self[key])
    }
}

impl<T> Index<usize> for Buckets<T> {
    type Output = [T];

    #[inline]
    fn index(&self, key: usize) -> &[T] {
        &self.values[self.starts[key] as usize..self.starts[key + 1] as usize]
    }
}

/// The strongly connected components that `roots` reach in a graph of `len` nodes. Each comes
/// after all that it points to. This is Tarjan's algorithm, with a stack of its own.
pub fn components<I: Iterator<Item = usize>>(
    len: usize,
    roots: impl IntoIterator<Item = usize>,
    successors: impl Fn(usize) -> I,
) -> Buckets<usize> {
    const UNSEEN: usize = 0;
    const DONE: usize = usize::MAX;
    // For a node in `open`, the lowest position there (from one) that it is known to reach.
    let mut low = vec![UNSEEN; len];
    let (mut open, mut path) = (Vec::new(), Vec::new());
    let mut found = Buckets::default();
    for root in roots {
        let mut entering = (low[root] == UNSEEN).then_some(root);
        loop {
            if let Some(node) = entering.take() {
                open.push(node);
                low[node] = open.len();
                path.push((node, open.len(), successors(node)));
            }
            let Some(&mut (node, position, ref mut rest)) = path.last_mut() else { break };
            match rest.next() {
                Some(next) if low[next] == UNSEEN => entering = Some(next),
                Some(next) => low[node] = low[node].min(low[next]),
                None => {
                    path.pop();
                    if low[node] == position {
                        found.push(open.drain(position - 1..).inspect(|&done| low[done] = DONE));
                    } else if let Some(&(parent, ..)) = path.last() {
                        low[parent] = low[parent].min(low[node]);
                    }
                }
            }
        }
    }
    found
}
