// Edits trees of strings and vectors by copying a path, and keeps the newest version of each.
// Group: heap

use std::rc::Rc;

const DOCUMENTS: usize = 500;
const EDITS: usize = 600000;
const DEPTH: usize = 4;

struct Random {
    state: u64,
}

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1);
        (self.state >> 33) as usize % bound
    }
}

struct Section {
    title: String,
    parts: Vec<Rc<Section>>,
}

fn title(random: &mut Random) -> String {
    let words = ["intro", "method", "results", "appendix"];
    let mut title = String::with_capacity(24);
    for _ in 0..3 {
        title.push_str(words[random.below(4)]);
    }
    title
}

fn section(depth: usize, random: &mut Random) -> Rc<Section> {
    let count = if depth == 0 { 0 } else { 2 + random.below(4) };
    let mut parts = Vec::with_capacity(count);
    for _ in 0..count {
        parts.push(section(depth - 1, random));
    }
    Rc::new(Section { title: title(random), parts })
}

// A copy of `old` in which one of the lowest sections is new.
fn edit(old: &Section, depth: usize, random: &mut Random) -> Rc<Section> {
    if depth == 1 {
        return section(depth, random);
    }
    let mut parts = old.parts.clone();
    let chosen = random.below(parts.len());
    parts[chosen] = edit(&parts[chosen], depth - 1, random);
    Rc::new(Section { title: title(random), parts })
}

fn length(section: &Section) -> usize {
    let mut total = section.title.len();
    for part in section.parts.iter() {
        total += length(part);
    }
    total
}

fn main() {
    let mut random = Random { state: 8 };
    let mut documents = Vec::new();
    for _ in 0..DOCUMENTS {
        documents.push(section(DEPTH, &mut random));
    }
    for _ in 0..EDITS {
        let chosen = random.below(DOCUMENTS);
        documents[chosen] = edit(&documents[chosen], DEPTH, &mut random);
    }
    let mut total = 0;
    for document in documents.iter() {
        total += length(document);
    }
    println!("length {}", total);
}
