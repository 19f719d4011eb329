//! What abstractions leave behind in optimised LIR, even in a debug build.

use crate::sandbox::{Run, Sandbox};

fn optimised(source: &str) -> Run {
    Sandbox::new(&[("a.rid", source)]).ok("riddlec a.rid --emit lir")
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
    optimised(source).shows("return 1007i32").omits("call");
}

#[test]
fn an_object_that_stops_escaping_leaves_the_heap() {
    let source = "fun boxed(n: u64) -> &u64 { &(n ^ 1) }
        pub fun unboxed() -> u64 { *boxed(40) }";
    optimised(source).shows("b0():\n    return 41i64");
}
