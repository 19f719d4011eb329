// Keeps a forest of 1 GiB alive while it replaces trees at random and builds passing ones.
// The arguments, both in MiB, are the forest's size and how much of it to replace.
// Group: heap

// A tree of this depth has 2047 nodes of 32 bytes.
const DEPTH: u64 = 10;
const TREES_PER_MIB: usize = 16;
const PASSING_TREES: u64 = 3;

struct Random {
    state: u64,
}

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1);
        (self.state >> 33) as usize % bound
    }
}

struct Node {
    left: Option<Box<Node>>,
    right: Option<Box<Node>>,
    key: u64,
    depth: u64,
}

fn tree(key: u64, depth: u64) -> Box<Node> {
    let left = if depth == 0 { None } else { Some(tree(key * 2, depth - 1)) };
    let right = if depth == 0 { None } else { Some(tree(key * 2 + 1, depth - 1)) };
    Box::new(Node { left, right, key, depth })
}

// The sum along one path, which the bits of `turns` choose.
fn descend(root: &Node, turns: u64) -> u64 {
    let mut sum = 0;
    let mut at = Some(root);
    while let Some(node) = at {
        sum += node.key;
        at = if turns >> node.depth & 1 == 0 { node.left.as_deref() } else { node.right.as_deref() };
    }
    sum
}

fn argument(index: usize) -> usize {
    std::env::args().nth(index).map_or(1024, |text| text.parse().unwrap()) * TREES_PER_MIB
}

fn main() {
    let (trees, rounds) = (argument(1), argument(2) as u64);
    let mut random = Random { state: 7 };
    let mut forest = Vec::new();
    for key in 0..trees {
        forest.push(tree(key as u64, DEPTH));
    }
    let mut sum = 0;
    for round in 0..rounds {
        let chosen = random.below(trees);
        sum += descend(&forest[chosen], round);
        forest[chosen] = tree(round, DEPTH);
        for key in 0..PASSING_TREES {
            sum += descend(&tree(key, DEPTH), round);
        }
    }
    println!("sum {}", sum);
}
