//! `riddlec` and `riddle`.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;

use serde_json::Value;

use crate::sandbox::{HELLO, Run, Sandbox};

#[test]
fn each_failure_has_a_message_and_leaves_nothing() {
    let sandbox = Sandbox::new(&[
        ("hello.rid", HELLO),
        ("syntax.rid", "fun main() { let = 1; }"),
        ("types.rid", "fun main() { let _: bool = 1; }"),
        ("library.rid", "pub fun helper() {}"),
        ("unlinked.rid", "unsafe extern \"C\" { safe fun absent(); }\nfun main() { absent() }"),
    ]);
    fs::write(sandbox.path("latin1.rid"), b"\n// caf\xe9\n").unwrap();
    let before = sandbox.list(".");
    sandbox.fails("riddlec syntax.rid -o out").says("syntax.rid:1:18");
    sandbox.fails("riddlec types.rid -o out").says("error[E0001]").says("riddlec --explain E0001");
    sandbox.fails("riddlec absent.rid -o out").says("cannot read `absent.rid`: no such file");
    sandbox.fails("riddlec latin1.rid -o out").says("line 2 is not UTF-8");
    sandbox.fails("riddlec library.rid -o out").says("error[E0401]");
    sandbox.fails("riddlec unlinked.rid -o out").says("absent");
    sandbox
        .fails("CC=no-such-cc riddlec -O hello.rid -o out")
        .says("cannot run the C compiler `no-such-cc`");
    sandbox.fails("riddlec hello.rid -o missing/out").says("cannot write `missing/out`");
    sandbox.fails("riddlec hello.rid -o ./hello.rid").says("one of the program's sources");
    sandbox.exits(2, "riddlec hello.rid --backend none");
    sandbox.ok("riddlec library.rid");
    assert_eq!(sandbox.list("."), before);
    assert_eq!(sandbox.read("hello.rid"), HELLO);
}

#[test]
fn formats_agree_on_positions() {
    let sandbox = Sandbox::new(&[("é.rid", "\u{feff}fun main() { let _ = \"é\"; missing; }\r\n")]);
    let short = sandbox.fails("riddlec é.rid --error-format short").stderr;
    assert!(
        short.starts_with("é.rid:1:27: error[E0050]: ") && short.lines().count() == 1,
        "{short}"
    );
    sandbox.fails("riddlec é.rid").says("--> é.rid:1:27").omits("\x1b[");
    sandbox.fails("CLICOLOR_FORCE=1 riddlec é.rid").says("\x1b[");
    let json: Value =
        serde_json::from_str(&sandbox.fails("riddlec é.rid --error-format json").stderr).unwrap();
    assert_eq!(json["code"]["code"], "E0050");
    assert_eq!(
        (&json["spans"][0]["column_start"], &json["spans"][0]["byte_start"]),
        (&27.into(), &30.into())
    );
}

#[test]
fn output_does_not_depend_on_threads() {
    let functions = |body: &str| {
        (0..200).map(|n| format!("pub fun f{n}() -> i32 {{ {body} }}\n")).collect::<String>()
    };
    let calls: String = (0..200).map(|n| format!("println!(\"{{}}\", f{n}());")).collect();
    let good = format!("{}fun main() {{ {calls} }}", functions("1"));
    let sandbox = Sandbox::new(&[("bad.rid", &functions("true")), ("good.rid", &good)]);
    assert_eq!(
        sandbox.fails("riddlec bad.rid -j 1").stderr,
        sandbox.fails("riddlec bad.rid -j 4").stderr
    );
    sandbox.ok("CLUE_HOME=.home/1 riddlec good.rid -j 1 -o one");
    sandbox.ok("CLUE_HOME=.home/4 riddlec good.rid -j 4 -o four");
    assert!(fs::read(sandbox.path("one")).unwrap() == fs::read(sandbox.path("four")).unwrap());
}

#[test]
fn early_stages_are_printed() {
    let source = "#[derive(Clone)]\nstruct A(u8);\nfun main() { assert!(1 + 2 * 3 > 0); }\n";
    let sandbox = Sandbox::new(&[("a.rid", source)]);
    sandbox.ok("riddlec a.rid --emit tokens").shows("2:1      Struct       struct\n");
    sandbox
        .ok("riddlec a.rid --emit ast")
        .shows("        Binary + @3:22\n          Lit @3:22 `1`\n          Binary * @3:26\n");
    sandbox
        .ok("riddlec a.rid --emit expanded")
        .shows("impl ::std::clone::Clone for A { fun clone(&self) -> Self { Self(::std::clone::Clone::clone(&self.0)) } }")
        .shows("if 1 + 2 * 3 > 0 { } else { ::std::panic::panic_str(\"assertion failed: 1 + 2 * 3 > 0\"); }");
}

#[test]
fn run_passes_arguments_and_status_and_leaves_nothing() {
    let script = format!(
        "#!/usr/bin/env -S {} run\nfun main() -> i32 {{ println!(\"{{:?}}\", std::env::args().skip(1).collect::<Vector<_>>()); 7 }}",
        env!("CARGO_BIN_EXE_riddle").replace(' ', "\\_"),
    );
    let sandbox = Sandbox::new(&[("script.rid", &script), (".home/tmp/.keep", "")]);
    fs::set_permissions(sandbox.path("script.rid"), fs::Permissions::from_mode(0o755)).unwrap();
    sandbox
        .exits(7, "TMPDIR=.home/tmp riddle run script.rid -- -O 'a b' --")
        .prints("[\"-O\", \"a b\", \"--\"]\n");
    sandbox.exits(7, "sh -c './script.rid --help x'").prints("[\"--help\", \"x\"]\n");
    assert_eq!(sandbox.list("."), ["script.rid"]);
    assert_eq!(sandbox.list(".home/tmp"), [".keep"]);
}

#[test]
fn fmt_rewrites_only_what_parses() {
    let (messy, tidy) = ("fun  main( ){let _=1;}", "fun main() {\n    let _ = 1;\n}\n");
    let sandbox = Sandbox::new(&[("messy.rid", messy), ("broken.rid", "fun  main( {")]);
    Run::of(sandbox.command("riddle fmt").stdin(File::open(sandbox.path("messy.rid")).unwrap()))
        .prints(tidy);
    sandbox.fails("riddle fmt --check messy.rid").shows("+    let _ = 1;");
    sandbox.fails("riddle fmt messy.rid broken.rid").says("broken.rid:1:");
    assert_eq!(
        (&*sandbox.read("messy.rid"), &*sandbox.read("broken.rid")),
        (messy, "fun  main( {")
    );
    sandbox.ok("riddle fmt messy.rid");
    assert_eq!(sandbox.read("messy.rid"), tidy);
    sandbox.ok("riddle fmt --check messy.rid").prints("");
}

/// Holds a copy of `std` that has `item` in its module `hint`.
fn with_more_in_std(item: &str) -> Sandbox {
    let sandbox = Sandbox::new(&[]);
    let library = concat!(env!("CARGO_MANIFEST_DIR"), "/std");
    assert!(sandbox.command("cp -r").args([library, "."]).status().unwrap().success());
    sandbox.write(&[("std/hint.rid", &(sandbox.read("std/hint.rid") + item))]);
    sandbox
}

#[test]
fn a_fault_in_the_compiler_names_the_function_and_leaves_no_output() {
    // Lowering relies on `std` to declare each intrinsic with the right parameters.
    let sandbox = with_more_in_std("pub mod odd { #[intrinsic] pub fun black_box() -> u8; }");
    let program = "fun victim() -> u8 { std::hint::odd::black_box() }\nfun main() { victim(); }";
    sandbox.write(&[("app/main.rid", program)]);
    let run = sandbox.exits(101, "RUST_BACKTRACE=0 RIDDLE_STD=std riddlec app/main.rid -o app/out");
    let run = run.says("internal compiler error").says("while compiling `main::victim`");
    assert!(run.stderr.lines().count() <= 5, "{}", run.stderr);
    assert_eq!(sandbox.list("app"), ["main.rid"]);
}

#[test]
fn a_wrong_lang_item_in_std_is_named() {
    let sandbox = with_more_in_std("#[lang = \"no_such_item\"]\npub struct Odd;\n");
    sandbox.fails("RIDDLE_STD=std riddlec --check-std").says("error[E0053]");
}
