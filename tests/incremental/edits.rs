//! After any sequence of edits, a build that uses the cache equals one that does not.

use riddle_driver::Effort;

use crate::project::Project;

/// In each file, `«a¦b¦c»` is a choice. A choice that starts with `!` is an error, and is made only
/// for one step.
const FILES: [(&str, &str); 4] = [
    (
        "main.rid",
        r#"«¦// A remark.
»mod shapes;
mod store;
mod tools;
use shapes::Shape;

fun label() -> &str {
    let local = format!("label{}", «1¦2»);
    store::pick(&local, "constant")
}

fun gather() -> Vector<&i64> {
    let mut kept = Vector::new();
    for n in 0..3 {
        let value = n * «10¦20»;
        store::offer(&mut kept, &value);
    }
    kept
}

fun main() {
    let (label, kept) = (label(), gather());
    tools::churn();
    println!("{label} {kept:?} {}", store::bump() + store::bump());
    for shape in shapes::all() {
        let name = String::from("given");
        println!("{} {}", shape.area(), shape.name(&name));
    }
    println!("{} {}", tools::fold(&[1, 2, 3], [a, b -> a «+¦*¦-» b]), tools::small(«4¦5»));
    println!("{:?} {}", tools::counter().take(3).collect::<Vector<_>>(), tools::TABLE[1]);
    «¦println!("{:?}", (1u8, 'x', shapes::Square(2).area()));¦!let _: bool = 1;»
    tools::finish(«0¦0¦3»);
}
"#,
    ),
    (
        "store.rid",
        r#"use std::sync::atomic::{AtomicU32, Ordering};
static COUNT: AtomicU32 = AtomicU32::new(«0¦0¦7»);
«¦

»
pub fun pick(first: &str, second: &str) -> &str {
    «let _ = first; second¦let _ = second; first¦if first.len() > 99 { "long" } else { second }»
}

pub fun offer(kept: &mut Vector<&i64>, value: &i64) {
    «kept.push(value);¦if *value > 0 { kept.push(&5); }¦if *value > 0 { kept.push(&6); }¦!let held = &mut *kept; kept.clear(); held.push(value);»
}

pub fun bump() -> u32 {
    «¦let unused = 1;» COUNT.fetch_add(«1¦2¦helper()», Ordering::Relaxed)
}

fun helper() -> u32 { «3¦4» }
"#,
    ),
    (
        "shapes.rid",
        r#"pub trait Shape {
    fun area(&self) -> i32;
    fun name(&self, given: &str) -> &str { let _ = given; «"plain"¦"simple"» }
}

pub struct Square(pub i32);
struct Echo;

impl Shape for Square {
    fun area(&self) -> i32 { self.0 * self.0 «¦+ 1¦+ 2» }
}

impl Shape for Echo {
    fun area(&self) -> i32 { 0 }
    fun name(&self, given: &str) -> &str { «given¦let _ = given; "echo"» }
}

pub fun all() -> Vector<dyn Shape> {
    let mut all: Vector<dyn Shape> = Vector::new();
    all.push(Square(«2¦3»));
    «¦all.push(Echo);¦all.push(Square(Echo.area()));»
    all
}
"#,
    ),
    (
        "tools.rid",
        r#"«¦/* Moves
every line. */»
pub const TABLE: [i32; 2] = [1, scale(«2¦2¦3»)];
const fun scale(n: i32) -> i32 { n * «10¦10¦11» }

pub fun small(n: i32) -> i32 { «n + 1¦7¦n * n¦!n.missing()» }

pub fun fold<T: Copy>(items: &[T], step: impl Fn(T, T) -> T) -> T {
    «items[1..].iter().fold(items[0], [a, b -> step(a, *b)])¦step(items[2], items[0])¦let last = items[2]; items.iter().fold(last, move [a, b -> step(step(a, last), *b)])»
}

pub fun counter() -> impl Iterator<Item = i32> {
    «(1..).map([n -> n * 2])¦(1..).map([n -> n * 2])¦std::iter::repeat(9)»
}

/// Overwrites the stack that a value would be on, had it wrongly not been promoted.
pub fun churn() {
    let (wide, text) = ([«1¦2»u64; 64], "x".repeat(6));
    let task: dyn Fn() -> usize = «move [ -> wide.len()]¦move [ -> text.len() + wide[3] as usize]¦[ -> 5]»;
    println!("{}", std::hint::black_box(task)());
}

pub fun finish(code: usize) {
    let few = [1, 2, 3];
    println!("{}", «few[code]¦few.get(code).unwrap()»);
}
"#,
    ),
];

const STEPS: usize = 24;

/// The text between the choices of one file, and the choices.
struct Template(Vec<Vec<&'static str>>);

impl Template {
    fn new(text: &'static str) -> Self {
        Self(text.split(['«', '»']).map(|part| part.split('¦').collect()).collect())
    }

    fn fill(&self, chosen: &[usize]) -> String {
        self.0
            .iter()
            .zip(chosen)
            .map(|(options, &index)| options[index].trim_start_matches('!'))
            .collect()
    }
}

fn run_sequence(seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    let templates = FILES.map(|(_, text)| Template::new(text));
    let mut chosen = templates.each_ref().map(|template| vec![0; template.0.len()]);
    let (incremental, mut clean) = (Project::new(&[]), Project::new(&[]));
    let (mut patches, mut programs) = (0, 0);
    for step in 0..STEPS {
        for (((path, _), template), chosen) in FILES.iter().zip(&templates).zip(&chosen) {
            [&incremental, &clean]
                .iter()
                .for_each(|project| project.write(path, &template.fill(chosen)));
        }
        clean.features = vec![step.to_string()];
        let ((effort, actual), (_, expected)) = (incremental.build(), clean.build());
        assert_eq!(actual, expected, "seed {seed}, step {step}, {effort:?}, choices {chosen:?}");
        patches += usize::from(effort == Effort::Patch);
        programs += usize::from(actual.output.is_some());

        for (template, chosen) in templates.iter().zip(&mut chosen) {
            let errors = chosen
                .iter_mut()
                .zip(&template.0)
                .filter(|(index, options)| options[**index].starts_with('!'));
            errors.for_each(|(index, _)| *index = 0);
        }
        for _ in 0..random.usize(1..=2) {
            let file = random.usize(..FILES.len());
            let choice = 2 * random.usize(..templates[file].0.len() / 2) + 1;
            let count = templates[file].0[choice].len();
            chosen[file][choice] = (chosen[file][choice] + random.usize(1..count)) % count;
        }
    }
    assert!(
        patches >= STEPS / 4 && programs >= STEPS / 2,
        "{patches} patches and {programs} programs"
    );
}

/// `RIDDLE_SEEDS=N` tries more sequences.
#[test]
fn incremental_builds_equal_clean_ones() {
    let seeds = std::env::var("RIDDLE_SEEDS").map_or(1, |count| count.parse().unwrap());
    (0..seeds).for_each(run_sequence);
}
