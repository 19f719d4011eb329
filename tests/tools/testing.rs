//! `clue test`.

use crate::sandbox::{Sandbox, manifest};

const LIBRARY: &str = r#"
pub fun double(n: i32) -> i32 { n * 2 }

#[cfg(test)]
mod tests {
    #[test] fun passes() { println!("hidden"); assert_eq!(double(helper::ONE), 2); }
    #[test] fun compares() { println!("shown"); assert_eq!(double(2), 5); }
    #[test] fun crashes() { std::process::abort(); }
    #[test] fun returns_error() -> Result<(), String> { Err("refused".to_string()) }
    #[test] #[ignore = "slow"] fun skipped() {}
    #[test] #[should_panic(expected = "boom")] fun panics() { panic!("big boom"); }
    #[test] #[should_panic(expected = "lib.rid")] fun panics_otherwise() { panic!("bang"); }
    #[test] #[should_panic] fun survives() {}
}
"#;

fn package() -> Sandbox {
    Sandbox::app(
        "[dev-dependencies]\nhelper = { path = \"helper\" }",
        &[
            ("src/lib.rid", LIBRARY),
            ("helper/Clue.toml", &manifest("helper", "")),
            ("helper/src/lib.rid", "pub const ONE: i32 = 1;\n#[test] fun not_ours() { panic!() }"),
            ("tests/whole.rid", "fun main() -> i32 { app::double(helper::ONE) - 2 }"),
            (
                "tests/parts.rid",
                "#[test] fun reads() { assert!(std::fs::read(\"Clue.toml\").is_ok()); }",
            ),
        ],
    )
}

#[test]
fn each_test_has_its_own_fate() {
    (package().fails("cd src && clue test"))
        .shows("test tests::compares ... FAILED\ntest tests::crashes ... FAILED\n")
        .shows("test tests::panics - should panic ... ok")
        .shows("test tests::skipped ... ignored, slow")
        .shows("---- tests::compares stdout ----\nshown\n")
        .shows("src/lib.rid:7:")
        .shows("  left: 4\n right: 5")
        .shows("SIGABRT")
        .shows("refused")
        .shows("does not contain \"lib.rid\"")
        .shows("did not panic")
        .shows("test result: FAILED. 2 passed; 5 failed; 1 ignored; 0 filtered out")
        .shows("test whole ... ok")
        .shows("test reads ... ok")
        .omits("hidden")
        .omits("not_ours");
}

#[test]
fn tests_are_chosen() {
    let sandbox = package();
    sandbox.ok("clue test passes").shows("1 passed; 0 failed; 0 ignored; 7 filtered out");
    sandbox.ok("clue test --lib -- passes --nocapture").shows("hidden").omits("whole");
    sandbox.ok("clue test --exact tests::panics").shows("1 passed");
    sandbox.ok("clue test -- --ignored").shows("test tests::skipped ... ok");
    sandbox.ok("clue test --test parts --list").prints("reads: test\n");
    sandbox.fails("clue test -q --lib").shows("running 8 tests\nFF.F.FiF\n");
    sandbox.ok("clue test --no-run").prints("");
    sandbox.ok("clue check").omits("helper");
}

#[test]
fn a_test_that_cannot_be_called_is_an_error() {
    for function in ["fun t(n: i32) {}", "fun t<T>() {}", "fun t() -> String { String::new() }"] {
        Sandbox::app("", &[("src/lib.rid", &format!("#[test]\n{function}"))])
            .fails("clue test")
            .says("src/lib.rid:2:");
    }
}

#[test]
fn examples_in_doc_comments_are_run_on_request() {
    let library = r#"//! ```
//! # use app::half;
//! assert_eq!(half("8".parse()?), helper::ONE * 4);
//! Ok::<(), std::num::ParseIntError>(())
//! ```

/// ```should_panic
/// app::half(1);
/// ```
/// ```riddle,compile_fail
/// app::half("two");
/// ```
/// ```no_run
/// fun main() { loop {} }
/// ```
/// ```ignore
/// whatever
/// ```
/// ```text
/// not code
/// ```
pub fun half(n: i32) -> i32 { assert!(n % 2 == 0); n / 2 }

/// ```
/// assert_eq!(app::WRONG, 2);
/// ```
/// ```
/// app::missing();
/// ```
pub const WRONG: i32 = 1;
"#;
    let sandbox = package();
    sandbox.write(&[("src/lib.rid", library)]);
    sandbox.ok("clue test --lib").shows("running 0 tests");
    (sandbox.fails("clue test --doc"))
        .shows("test src/lib.rid (example 1) ... ok")
        .shows("test src/lib.rid:22 - half (example 1) - should panic ... ok")
        .shows("  left: 1\n right: 2")
        .shows("app::missing();")
        .shows("4 passed; 2 failed; 1 ignored");
    sandbox.ok("clue test --doc half").shows("3 passed");
}
