//! Programs that are very large in one way, and within every limit.

use super::{Shape, main_with, repeat};

/// Each of these must build, and then run to the end.
pub const LARGE: &[Shape] = &[
    ("match on integers", 10_000, |n| {
        let arms = repeat(n, |i| format!("{i} => {},\n", i * 7 % 1000));
        format!("fun f(x: u32) -> u32 {{ match x {{\n{arms}_ => 0 }} }}\n")
            + &main_with("assert_eq!(f(3), 21);")
    }),
    ("match on strings", 10_000, |n| {
        let arms = repeat(n, |i| format!("\"s{i}\" => {i},\n"));
        format!("fun f(x: &str) -> u32 {{ match x {{\n{arms}_ => 0 }} }}\n")
            + &main_with("assert_eq!(f(\"s3\"), 3);")
    }),
    ("match on pairs", 10_000, |n| {
        let arms = repeat(n, |i| format!("({}, {}) => {i},\n", i / 50, i % 50));
        format!("fun f(x: (u32, u8)) -> u32 {{ match x {{\n{arms}_ => 0 }} }}\n")
            + &main_with("assert_eq!(f((1, 3)), 53);")
    }),
    ("match with guards", 10_000, |n| {
        let arms = repeat(n, |i| format!("Some(v) if v == {i} => {i},\n"));
        format!("fun f(x: Option<u32>) -> u32 {{ match x {{\n{arms}_ => 0 }} }}\n")
            + &main_with("assert_eq!(f(Some(3)), 3);")
    }),
    ("match on variants", 10_000, |n| {
        let (variants, arms) = (
            repeat(n, |i| format!("V{i}(u32),\n")),
            repeat(n, |i| format!("E::V{i}(v) => v + {i},\n")),
        );
        format!("enum E {{\n{variants}}}\nfun f(x: E) -> u32 {{ match x {{\n{arms}}} }}\n")
            + &main_with("assert_eq!(f(E::V3(1)), 4);")
    }),
    ("array literal", 100_000, |n| {
        main_with(format!(
            "let a = [{}]; assert_eq!(a[9], 9);",
            repeat(n, |i| format!("{},\n", i % 251))
        ))
    }),
    ("static table", 100_000, |n| {
        format!("static A: [u8; {n}] = [{}];\n", repeat(n, |i| format!("{},\n", i % 251)))
            + &main_with("assert_eq!(A[9], 9);")
    }),
    ("method chain", 1_000, |n| {
        main_with(format!("let x = 0u32{}; assert_eq!(x, {n});", ".wrapping_add(1)\n".repeat(n)))
    }),
    ("sum", 1_000, |n| main_with(format!("let x = 1; assert_eq!(0{}, {n});", " + x".repeat(n)))),
    ("else-if chain", 1_000, |n| {
        main_with(format!(
            "let x = 3; let y = {} {{ 0 }}; assert_eq!(y, 3);",
            repeat(n, |i| format!("if x == {i} {{ {i} }} else\n"))
        ))
    }),
    ("impls of one trait", 5_000, |n| {
        let impls = repeat(n, |i| {
            format!("struct S{i}; impl T for S{i} {{ fun f(&self) -> usize {{ {i} }} }}\n")
        });
        format!("trait T {{ fun f(&self) -> usize; }}\n{impls}")
            + &main_with(repeat(n, |i| format!("if S{i}.f() != {i} {{ panic!(); }}\n")))
    }),
    ("function of arithmetic", 20_000, |n| {
        let lines = repeat(n, |i| {
            format!("let v{} = if v{i} % 3 == 0 {{ v{i} / 3 + 7 }} else {{ v{i} + 1 }};\n", i + 1)
        });
        main_with(format!("let v0 = std::env::args().count();\n{lines}assert!(v{n} < 99);"))
    }),
    ("function of moves and early returns", 20_000, |n| {
        let step = |i| {
            format!(
                "let s{i} = make();\nif test() {{ drop(s{i}); }} else if test() {{ return; }}\n"
            )
        };
        "#[inline(never)] fun make() -> String { String::new() }\n#[inline(never)] fun test() -> bool { false }\n".to_owned()
            + &main_with(repeat(n / 2, step))
    }),
    ("function of borrows", 10_000, |n| {
        main_with(format!(
            "let mut x = 0;\n{}assert_eq!(x, {n});",
            repeat(n, |i| format!("let r{i} = &mut x; *r{i} += 1;\n"))
        ))
    }),
    ("function of lambdas", 5_000, |n| {
        main_with(format!(
            "let mut x = 0;\n{}assert_eq!(x, {n});",
            repeat(n, |i| format!("let mut f{i} = [ -> x += 1]; f{i}();\n"))
        ))
    }),
    ("struct of many fields", 5_000, |n| {
        let (fields, values) = (
            repeat(n, |i| format!("f{i}: String,\n")),
            repeat(n, |i| format!("f{i}: String::new(),\n")),
        );
        format!("struct S {{\n{fields}}}\n")
            + &main_with(format!(
                "let s = S {{\n{values}}};\n{}",
                repeat(n / 2, |i| format!("drop(s.f{i});\n"))
            ))
    }),
    ("call chain", 10_000, |n| {
        repeat(n, |i| format!("fun f{i}(x: &u32) -> &u32 {{ f{}(x) }}\n", i + 1))
            + &format!("fun f{n}(x: &u32) -> &u32 {{ x }}\n")
            + &main_with("let x = 4; assert_eq!(*f0(&x), 4);")
    }),
    ("recursive cycle", 1_000, |n| {
        repeat(n, |i| {
            format!(
                "fun f{i}(x: &u32, y: &u32, k: u32) -> &u32 {{ if k == 0 {{ x }} else {{ f{}(y, x, k - 1) }} }}\n",
                (i + 1) % n
            )
        }) + &main_with("let (x, y) = (4, 5); assert_eq!(*f0(&x, &y, 3), 5);")
    }),
    ("promoted list", 1_000_000, |n| {
        "enum List { Nil, Cons(usize, &List) }\n".to_owned()
            + &main_with(format!(
                "let mut list = &List::Nil;\nfor i in 0..{n} {{ list = &List::Cons(i, list); }}\nstd::gc::collect();\n\
                 let mut count = 0;\nwhile let List::Cons(_, rest) = list {{ list = rest; count += 1; }}\nassert_eq!(count, {n});"
            ))
    }),
];
