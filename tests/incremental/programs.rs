//! Programs with many versions, for sequences of edits to choose among.
//!
//! In each file, `«a¦b¦c»` is a choice. A choice that starts with `!` is an error, and is made only
//! for one step.

/// Mostly the insides of functions change, so that summaries do, and callers' values start and stop
/// escaping.
pub const BODIES: &[(&str, &str)] = &[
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

/// Items and imports come, go and change, under code whose own text stays the same. One file is a
/// dependency.
pub const ITEMS: &[(&str, &str)] = &[
    (
        "main.rid",
        r#"mod model;
mod names;
mod users;
«¦mod extra { pub fun unused() {} }¦!mod absent;»

fun main() {
    users::layouts();
    users::methods();
    users::names();
    users::dynamic();
    println!("{}", users::relay(«1¦2»));
    users::fail();
}
"#,
    ),
    (
        "model.rid",
        r#"«¦// Moves every line.
»use library::{Describe, Marker};

pub type Count = «u8¦u32¦i64¦!Missing»;
pub const WIDTH: usize = «2¦3¦size_of::<Count>()»;
pub static GREETING: &str = «"hello"¦"goodbye"»;
use std::mem::size_of;

#[derive(«Clone, Debug, Default¦Default, Debug, Clone, PartialEq¦!Debug, Default»)]
pub struct Inner {
    «¦pub pad: [u64; 3],¦pub note: String,¦!pub own: Outer,»
    «pub¦pub(crate)¦!» count: Count,
}

#[derive(Clone, Debug, Default)]
pub struct Outer { pub inner: Inner, pub cells: [u16; WIDTH] }

pub struct Guard;
«¦impl Drop for Guard { fun drop(&mut self) { println!("dropped"); } }»

#[derive(Clone, Copy, Debug)]
pub enum Mode { «Low, High¦High, Low¦Low = 7, High¦!Low, High, Other» }

pub struct Named;
«¦impl Named { pub fun spare(&self) {} }»
impl Named {
    «¦pub fun describe(&self) -> &str { "inherent" }¦fun describe(&self) -> &str { "private" }»
    pub fun size(&self) -> «u8 { 1 }¦f32 { 1.5 }¦Mode { Mode::Low }»
}
impl Describe for Named { «¦fun describe(&self) -> &str { "own" }» }
«¦!impl Marker for Named {}»
impl Marker for Guard {}
impl library::Tagged for Named {}

pub struct Wrapper(pub Named);
impl std::ops::Deref for Wrapper {
    type Target = Named;
    fun deref(&self) -> &Named { &self.0 }
}
impl Wrapper { «¦pub fun size(&self) -> char { 'w' }» }

pub struct Button { pub press: fun() -> i32 }
impl Button { «¦pub fun press(&self) -> i32 { 2 }» }

pub fun steps() -> impl Iterator<Item = usize> { «0..WIDTH¦[5, 6].into_iter()¦(0..2).map([n -> n + WIDTH])» }
"#,
    ),
    (
        "library.rid",
        r#"pub trait Describe {
    «¦fun first(&self) -> i32 { 1 }»
    fun describe(&self) -> &str { «"default"¦"usual"» }
    fun rank(&self) -> «u8¦u64» { 3 }
}

pub trait Marker {}
pub trait Tagged {}
impl<T: Marker> Tagged for T {}

pub trait Which { fun which(&self) -> &str; }
impl Which for &i32 { fun which(&self) -> &str { "reference" } }
«¦impl Which for i32 { fun which(&self) -> &str { "value" } }»

pub struct Token«¦(pub ())»;
impl Token {
    pub fun new() -> Token { unsafe { std::mem::zeroed() } }
    «¦pub fun kind(&self) -> &str { "token" }»
}

pub trait Loud { fun tone(&self) -> &str { "loud" } }
pub trait Soft { fun tone(&self) -> &str { "soft" } }
impl Loud for str {}
impl Soft for str {}

pub fun rank_of<T: Describe «¦+ Sized¦!+ Copy»>(value: &T) -> u64 { value.rank() as u64 «¦+ 1» }

pub fun choose<T>(first: &T, second: &T) -> &T { «let _ = second; first¦let _ = first; second» }
"#,
    ),
    (
        "names.rid",
        r#"pub use self::defaults::*;
pub use library::«Loud¦Soft¦!Absent» as Tone;
pub use std::collections::«TreeSet¦VecDeque» as Bag;
«¦pub fun origin() -> &str { "shadow" }¦pub use self::other::origin;¦!pub fun origin() {}»
«¦pub const LIMIT: i32 = 4;»

mod defaults {
    pub fun origin() -> &str { "glob" }
    «¦pub fun min(a: i32, b: i32) -> i32 { a + b }»
}

pub mod other {
    pub fun origin() -> &str {
        «¦use std::fmt::Write; let _ = write!(String::new(), "x");» "other"
    }
}
"#,
    ),
    (
        "users.rid",
        r#"use crate::model::{self, Button, Guard, Mode, Named, Outer, Wrapper};
use crate::names::*;
use library::{Describe, Token, Which};

pub fun layouts() {
    let all = vec![Outer::default(); 2];
    println!("{all:?} {} {}", all[1].inner.count, std::mem::size_of_val(&all[0]));
    let _guards = (Box::new(Guard), 1);
    let level = [mode -> match mode { Mode::Low => 0, Mode::High => 1 }];
    println!("{} {} {}", Mode::Low as u8, level(Mode::High), model::GREETING);
    println!("{:?}", model::steps().collect::<Vector<_>>());
}

trait Kind { fun kind(&self) -> &str { "kind" } }
impl Kind for Token { «¦fun kind(&self) -> &str { "overridden" }» }

pub fun methods() {
    println!("{}", Token::new().kind());
    println!("{} {:?} {:?}", Named.describe(), Named.size(), Wrapper(Named).size());
    println!("{} {}", (&1).which(), Button { press: [ -> 1] }.press());
}

pub fun names() {
    let bag: Bag<i32> = [2, 1].into_iter().collect();
    println!("{} {} {bag:?}", origin(), "".tone());
    #[allow(unreachable_patterns, unused_variables)]
    let kind = match 3 { LIMIT => "bound", _ => "constant" };
    println!("{kind}");
}

pub fun dynamic() {
    let erased: &dyn Describe = &Named;
    println!("{} {} {}", erased.describe(), erased.rank(), library::rank_of(&Named));
}

fun forward<T>(first: &T, second: &T) -> &T { library::choose(first, second) }

fun made(n: i32) -> &String {
    static FIXED: String = String::new();
    forward(&FIXED, &format!("made{n}"))
}

pub fun relay(n: i32) -> &str {
    let text = made(n);
    «¦¦!let mut own = String::new(); let held = forward(&own, &own); own.clear(); held.len();»
    std::hint::black_box("x".repeat(5));
    text
}

«¦fun spare() {}¦
¦!fun relay() {}»
pub fun fail() { None::<u8>.unwrap(); }
"#,
    ),
];
