//! What abstractions leave behind in optimised LIR, even in a debug build.

use crate::sandbox::{Run, Sandbox};

fn optimised(source: &str) -> Run {
    Sandbox::new(&[("a.rid", source)]).ok("riddlec a.rid --emit lir")
}

/// A debug build would keep a call on constants, for a debugger to stop in.
fn released(source: &str) -> Run {
    Sandbox::new(&[("a.rid", source)]).ok("riddlec a.rid -O --emit lir")
}

#[test]
fn an_iterator_chain_becomes_one_loop() {
    let source = "pub fun weigh(items: &[u64]) -> u64 {
        let mut total = 0;
        for (index, item) in items.iter().map([item -> item >> 1]).enumerate() {
            total ^= item ^ index as u64;
        }
        total
    }";
    optimised(source).shows("load").omits("call").omits("Alloca");
}

#[test]
fn a_check_stays_only_if_it_can_fail() {
    let source = |index: &str| {
        format!(
            "pub fun clear(items: &mut [u8]) {{ for i in 0..items.len() {{ items[{index}] = 0; }} }}"
        )
    };
    optimised(&source("i")).shows("store").omits("panic_if");
    optimised(&source("i + 1")).shows("bounds_check").omits("add_overflow");
}

#[test]
fn a_call_through_a_known_vtable_is_inlined() {
    let source = "trait Shape { fun sides(&self) -> u32; }
        impl Shape for u8 { fun sides(&self) -> u32 { *self as u32 ^ 1000 } }
        pub fun sides() -> u32 { let shape: &dyn Shape = &7u8; shape.sides() }";
    released(source).shows("return 1007i32").omits("call");
}

#[test]
fn an_object_that_stops_escaping_leaves_the_heap() {
    let source = "fun boxed(n: u64) -> &u64 { &(n ^ 1) }
        pub fun unboxed() -> u64 { *boxed(40) }";
    released(source).shows("b0():\n    return 41i64");
}

#[test]
fn the_c_compiler_gets_only_what_can_run_often() {
    let source = "use std::hint::black_box;
        #[inline(never)] fun rare_setup(n: u64) { black_box(n); }
        #[inline(never)] fun rare_digits(mut n: u64) { while n > 0 { n /= 10; black_box(n); } }
        #[inline(never)] fun hot_step(n: u64) { black_box(n); }
        #[inline(never)] fun hot_loop(n: u64) { for i in 0..n { hot_step(i); } }
        #[inline(never)] fun hot_nest() { for i in 0..999 { for j in 0..999 { black_box(i + j); } } }
        #[inline(never)] fun hot_descent(n: u64) { if n > 0 { hot_descent(n - 1); black_box(n); } }
        fun hot_pointee(n: u64) { black_box(n); }
        fun main() {
            let n = black_box(3);
            for _ in 0..100 { rare_setup(n); }
            rare_digits(n);
            hot_loop(n);
            hot_nest();
            hot_descent(n);
            black_box(hot_pointee as fun(u64))(n);
        }";
    let sandbox = Sandbox::new(&[("a.rid", source)]);
    let mut build = sandbox.command("riddlec a.rid -O -o a");
    build.env("CC", r#"sh -c 'test ! -f unit.c || cat unit.c >> "$SEEN"; exec cc "$@"' sh"#);
    assert!(build.env("SEEN", sandbox.path("seen")).status().unwrap().success());
    sandbox.ok("./a");
    let seen = sandbox.read("seen");
    let defined = |name| seen.lines().any(|line| line.contains(name) && line.ends_with('{'));
    for name in ["hot_step", "hot_loop", "hot_nest", "hot_descent", "hot_pointee"] {
        assert!(defined(name), "{name}");
    }
    assert!(!defined("rare_"));
}
