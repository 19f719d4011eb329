//! Programs that go far past a limit of the compiler, or of the machine that runs them.

use super::{Shape, main_with, repeat};

fn nest(count: usize, open: &str, middle: &str, close: &str) -> String {
    open.repeat(count) + middle + &close.repeat(count)
}

/// Each of these may be accepted or refused, but in good order.
pub const EXTREME: &[Shape] = &[
    ("nested parentheses", 200_000, |n| main_with(nest(n, "(", "1", ")") + ";")),
    ("nested blocks", 200_000, |n| main_with(nest(n, "{", "", "}"))),
    ("nested arrays", 200_000, |n| main_with(nest(n, "[", "1", "]") + ";")),
    ("nested lambdas", 200_000, |n| main_with(nest(n, "[x -> ", "1", "]") + ";")),
    ("nested macros", 200_000, |n| main_with(nest(n, "vec![", "1", "]") + ";")),
    ("nested types", 200_000, |n| {
        format!("type T = {};\n", nest(n, "Option<", "u8", ">")) + &main_with("")
    }),
    ("nested patterns", 200_000, |n| main_with(format!("let {} = 1;", nest(n, "(", "x", ",)")))),
    ("nested modules", 200_000, |n| nest(n, "mod m {", "", "}") + &main_with("")),
    ("unclosed brackets", 200_000, |n| main_with("([{".repeat(n))),
    ("prefix operators", 200_000, |n| main_with(nest(n, "!", "true;", ""))),
    ("endless sum", 1_000_000, |n| main_with(format!("let x = 1; x{};", " + x".repeat(n)))),
    ("endless method chain", 1_000_000, |n| main_with(format!("1u8{};", ".clone()".repeat(n)))),
    ("endless else-if chain", 200_000, |n| main_with("if true {} else ".repeat(n) + "{}")),
    ("type that deepens by inference", 20_000, |n| {
        main_with("let x = 1;\n".to_owned() + &"let x = Some(x);\n".repeat(n))
    }),
    ("type that doubles by inference", 640, |n| {
        main_with("let x = 1;\n".to_owned() + &"let x = (x, x);\n".repeat(n))
    }),
    ("type that doubles by alias", 640, |n| {
        "type T0 = u8;\n".to_owned()
            + &repeat(n, |i| format!("type T{} = (T{i}, T{i});\n", i + 1))
            + &main_with(format!("let x: Option<T{n}> = None;"))
    }),
    ("struct that doubles", 640, |n| {
        "struct S0(String);\n".to_owned()
            + &repeat(n, |i| format!("struct S{}(S{i}, S{i});\n", i + 1))
            + &main_with(format!("let x: Option<S{n}> = None;"))
    }),
    ("struct chain", 100_000, |n| {
        "struct S0(String);\n".to_owned()
            + &repeat(n, |i| format!("struct S{}(S{i});\n", i + 1))
            + &main_with(format!("let x: Option<S{n}> = None;"))
    }),
    ("constant chain", 100_000, |n| {
        "const C0: usize = 0;\n".to_owned()
            + &repeat(n, |i| format!("const C{}: usize = C{i} + 1;\n", i + 1))
            + &main_with(format!("println!(\"{{}}\", C{n});"))
    }),
    ("huge array type", 1, |_| main_with("let a = [0u64; 1 << 60]; println!(\"{}\", a[1]);")),
    ("huge constant", 1, |_| {
        "static A: [u64; 1 << 36] = [1; 1 << 36];\n".to_owned()
            + &main_with("println!(\"{}\", A[1]);")
    }),
    ("endless constant", 1, |_| {
        "const C: u32 = { loop {} };\n".to_owned() + &main_with("println!(\"{C}\");")
    }),
    ("endless constant recursion", 1, |_| {
        "const fun f(n: u64) -> u64 { f(n + 1) + 1 }\nconst C: u64 = f(0);\n".to_owned()
            + &main_with("println!(\"{C}\");")
    }),
    ("endless instantiation", 1, |_| {
        "fun f<T>(x: T) { f(Some(x)) }\n".to_owned() + &main_with("f(1);")
    }),
    ("branching instantiation", 1, |_| {
        "fun f<T: Copy>(x: T) { f(Some(x)); f((x, 1)); f([x]); }\n".to_owned() + &main_with("f(1);")
    }),
    ("endless trait goal", 1, |_| {
        "trait T {}\nimpl<A> T for A where Option<A>: T, (A, A): T {}\nfun f<A: T>() {}\n"
            .to_owned()
            + &main_with("f::<u8>();")
    }),
    ("match of many choices", 400, |n| {
        main_with(format!(
            "match ({}) {{ ({}) => {{}} _ => {{}} }}",
            "1,".repeat(n),
            "1 | 2,".repeat(n)
        ))
    }),
    ("match of many binding choices", 400, |n| {
        main_with(format!(
            "match ({}) {{ ({}) => {{}} }}",
            "Ok::<u8, u8>(1),".repeat(n),
            repeat(n, |i| format!("Ok(v{i}) | Err(v{i}),"))
        ))
    }),
    ("match that is hard to check", 600, |n| {
        let cell = |row: usize, column: usize| {
            if (row * 7 + column * column) % 11 > 1 {
                "_,"
            } else if (row + column).is_multiple_of(2) {
                "true,"
            } else {
                "false,"
            }
        };
        let arms = repeat(n, |row| {
            format!(
                "({}) => {{}}\n",
                repeat(60, |column| cell(row * row + column / 7 * row, column).to_owned())
            )
        });
        main_with(format!("match ({}) {{\n{arms}}}", "true,".repeat(60)))
    }),
];

/// Programs that must end with status 101 and a message that holds these words.
pub const FATAL: &[(&str, &str, &str)] = &[
    (
        "deep recursion",
        "fun f(n: u64) -> u64 { if n == u64::MAX { 0 } else { f(n + 1) / 2 + f(n + 2) } }\nfun main() { println!(\"{}\", f(0)); }",
        "stack",
    ),
    (
        "absurd capacity",
        "fun main() { println!(\"{}\", Vector::<u64>::with_capacity(usize::MAX / 2).capacity()); }",
        "capacity",
    ),
    ("absurd allocation", "fun main() { println!(\"{}\", vec![1u8; 1 << 60].len()); }", "memory"),
    (
        "full heap",
        "struct N(Option<&N>);\nfun main() { let mut n = &N(None); loop { n = &N(Some(n)); if n.0.is_none() { break; } std::hint::black_box(n); } }",
        "memory",
    ),
];
