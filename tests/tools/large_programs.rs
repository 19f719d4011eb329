//! Checking gives the right answer on very large functions, chains and cycles.

use crate::sandbox::Sandbox;

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

/// `f0` must pass its argument on to its result.
fn assert_loan_is_carried(functions: &str) {
    let main = "fun main() { let mut n = 1; let r = f0(&n, 0); n = 2; println!(\"{r} {n}\"); }\n";
    let sandbox = Sandbox::new(&[("main.rid", &format!("{main}{functions}"))]);
    sandbox.fails("riddlec main.rid --error-format short").says("main.rid:1:48: error[E0303]");
}

#[test]
fn a_loan_crosses_a_chain_of_ten_thousand_calls() {
    let chain =
        lines(10_000, |i| format!("fun f{i}(r: &i32, n: i32) -> &i32 {{ f{}(r, n) }}", i + 1));
    assert_loan_is_carried(&(chain + "fun f10000(r: &i32, _n: i32) -> &i32 { r }"));
}

#[test]
fn a_loan_crosses_a_cycle_of_a_thousand_functions() {
    let cycle =
        lines(1_000, |i| format!("fun f{i}(r: &i32, n: i32) -> &i32 {{ f{}(r, n) }}", i + 1));
    let last = "fun f1000(r: &i32, n: i32) -> &i32 { if n > 0 { f0(&0, n - 1) } else { r } }";
    assert_loan_is_carried(&(cycle + last));
}

#[test]
fn one_of_ten_thousand_live_borrows_is_told_from_the_rest() {
    let borrows = lines(10_000, |i| format!("let x{i} = n; all.push(&x{i});"));
    let body = format!("let mut all = vec![r];\n{borrows}println!(\"{{all:?}}\"); r");
    assert_loan_is_carried(&format!("fun f0(r: &i32, n: i32) -> &i32 {{ {body} }}"));
}

#[test]
fn a_name_crosses_a_hundred_imports_and_no_more() {
    let chain = |length, name| {
        let links = lines(length, |i| format!("mod m{i} {{ pub use super::m{}::{name}; }}", i + 1));
        let ends = format!("mod m{length} {{ pub fun f() {{}} }} fun main() {{ m0::f(); }}");
        Sandbox::new(&[("main.rid", &(links + &ends))])
    };
    for name in ["f", "*"] {
        chain(90, name).ok("riddlec main.rid");
        chain(200, name).fails("riddlec main.rid").says("error[E0050]");
    }
}
