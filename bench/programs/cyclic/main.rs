// Keeps a window of graphs full of cycles, splices new nodes into old ones, and walks them.
// Group: heap

use std::cell::RefCell;
use std::rc::Rc;

const GRAPHS: usize = 200;
const NODES: usize = 2000;
const ROUNDS: usize = 5000;
const STEPS: usize = 1000;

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
    value: usize,
    next: RefCell<Option<Rc<Node>>>,
    jump: RefCell<Option<Rc<Node>>>,
}

fn node(value: usize, next: Option<Rc<Node>>, jump: Option<Rc<Node>>) -> Rc<Node> {
    Rc::new(Node { value, next: RefCell::new(next), jump: RefCell::new(jump) })
}

// Reference counts never free a cycle, so a ring cuts its own edges.
struct Ring(Rc<Node>);

impl Drop for Ring {
    fn drop(&mut self) {
        let mut at = Some(self.0.clone());
        while let Some(node) = at {
            node.jump.take();
            at = node.next.take();
        }
    }
}

// A ring in which each node also points at a random other.
fn ring(random: &mut Random) -> Ring {
    let mut nodes = Vec::with_capacity(NODES);
    for _ in 0..NODES {
        nodes.push(node(random.below(1000), None, None));
    }
    for i in 0..NODES {
        nodes[i].next.replace(Some(nodes[(i + 1) % NODES].clone()));
        nodes[i].jump.replace(Some(nodes[random.below(NODES)].clone()));
    }
    Ring(nodes[0].clone())
}

// Walks at random, and puts a new node after every fourth one that it meets.
fn wander(start: &Ring, random: &mut Random) -> usize {
    let mut at = start.0.clone();
    let mut sum = 0;
    for step in 0..STEPS {
        sum += at.value;
        if step % 4 == 0 {
            at.next.replace(Some(node(step, at.next.take(), Some(at.clone()))));
        }
        let edge = if random.below(4) == 0 { &at.jump } else { &at.next };
        let to = edge.borrow().clone().unwrap();
        at = to;
    }
    sum
}

fn main() {
    let mut random = Random { state: 6 };
    let mut graphs = Vec::new();
    for _ in 0..GRAPHS {
        graphs.push(ring(&mut random));
    }
    let mut sum = 0;
    for round in 0..ROUNDS {
        graphs[round % GRAPHS] = ring(&mut random);
        let chosen = random.below(GRAPHS);
        sum += wander(&graphs[chosen], &mut random);
    }
    println!("sum {}", sum);
}
