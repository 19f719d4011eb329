//! Very large programs, which must compile in near-linear time, and programs past a limit, which
//! must be refused with an ordinary error.

use std::io;

use crate::tools::{Outcome, processor_time};
use crate::{Report, Tools};

/// How much longer a program may take than one a quarter of its size. Quadratic work takes 16 times.
const MAX_GROWTH: u128 = 9;
/// Below this many milliseconds, growth says more about noise than about the compiler.
const LEAST_TIME: u128 = 500;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scale {
    /// A twentieth of the size, with no timing.
    Quick,
    Full,
}

fn repeat(count: usize, part: impl Fn(usize) -> String) -> String {
    (0..count).map(part).collect()
}

fn nest(count: usize, open: &str, middle: &str, close: &str) -> String {
    open.repeat(count) + middle + &close.repeat(count)
}

fn main_with(body: impl AsRef<str>) -> String {
    format!("fun main() {{\n{}\n}}\n", body.as_ref())
}

/// A name, a size, and the program of that size.
type Shape = (&'static str, usize, fn(usize) -> String);

/// Each of these must build, and then run to the end.
const LARGE: &[Shape] = &[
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

/// Each of these may be accepted or refused, but in good order.
const EXTREME: &[Shape] = &[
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
const FATAL: &[(&str, &str, &str)] = &[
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

/// Tries the programs whose name contains `filter`.
pub fn limits(tools: &Tools, scale: Scale, filter: &str) -> io::Result<Report> {
    let mut report = Report::default();
    let sized = |size: usize| if scale == Scale::Quick { size.div_ceil(20) } else { size };
    let mut record = |name: &str, (time, fault): Trial| {
        report.counts.insert(format!("ms: {name}"), time as u64);
        fault.into_iter().for_each(|fault| report.find(name, fault, ""));
    };
    for &(name, size, program) in LARGE.iter().filter(|it| it.0.contains(filter)) {
        let (time, mut fault) = build_and_run(tools, &program(sized(size)), 0, "")?;
        if scale == Scale::Full && fault.is_none() && time > LEAST_TIME {
            let (quarter, _) = build_and_run(tools, &program(size / 4), 0, "")?;
            fault = (time > quarter * MAX_GROWTH)
                .then(|| format!("{time} ms, but {quarter} ms at a quarter of the size"));
        }
        record(&format!("{name} ({})", sized(size)), (time, fault));
    }
    for &(name, size, program) in EXTREME.iter().filter(|it| it.0.contains(filter)) {
        let (time, outcome) = build(tools, &program(sized(size)))?;
        record(name, (time, outcome.fault()));
    }
    for &(name, program, words) in FATAL.iter().filter(|it| it.0.contains(filter)) {
        record(name, build_and_run(tools, program, 101, words)?);
    }
    Ok(report)
}

/// The milliseconds of processor time that the build took, and what went wrong.
type Trial = (u128, Option<String>);

fn build(tools: &Tools, program: &str) -> io::Result<(u128, Outcome)> {
    tools.write("large.rid", program)?;
    let start = processor_time()?;
    let outcome = tools.tool("riddlec", &["large.rid", "--error-format=short", "-o", "large"])?;
    Ok((processor_time()? - start, outcome))
}

fn build_and_run(tools: &Tools, program: &str, status: i32, words: &str) -> io::Result<Trial> {
    let (time, built) = build(tools, program)?;
    if !built.succeeded() {
        return Ok((time, Some(built.summary())));
    }
    let ran = tools.run("./large", &[], &[("RGC_MAX_HEAP", "128M")])?;
    Ok((time, (ran.status != Some(status) || !ran.stderr.contains(words)).then(|| ran.summary())))
}
