//! `--emit`, on the program that the manual follows through the stages.

use crate::sandbox::Sandbox;

const PAGE: &str = include_str!("../../docs/stages.md");

fn sandbox() -> Sandbox {
    let program = PAGE.split("```riddle\n").nth(1).and_then(|rest| rest.split("```").next());
    Sandbox::new(&[("pick.rid", program.unwrap())])
}

#[test]
fn each_stage_shows_the_users_code_and_not_std() {
    let sandbox = sandbox();
    for (stage, expected) in [
        ("hir", &["fun pick::longest", "match"][..]),
        ("typed-hir", &[": &str", ": String"]),
        ("mir", &["summary: the result borrows from", "HeapAlloc", "Alloca", "captures "]),
        ("mir-cfg", &["digraph", "longest"]),
        ("mono-items", &["apply::<lambda", "longest\n"]),
        ("type-sizes", &["Tag: 24 bytes, alignment 8", "count: u8, offset 16, size 1"]),
        ("dep-graph", &["digraph", "label=\"longest\"", " -> "]),
        ("lir", &["7longest"]),
        ("clif", &["7longest", "block0"]),
        ("asm", &["7longest", "ret"]),
        ("c", &["7longest", "return"]),
        ("llvm-ir", &["7longest", "define"]),
    ] {
        let run = sandbox.ok(&format!("riddlec pick.rid --emit {stage}")).omits("pad_integral");
        expected.iter().fold(run, |run, text| run.shows(text));
    }
}

#[test]
fn the_object_and_the_runtime_make_a_program() {
    let sandbox = sandbox();
    sandbox.ok("riddlec pick.rid --emit obj -o pick.o");
    sandbox.ok("riddlec --emit runtime -o runtime");
    assert_eq!(sandbox.list("runtime"), ["libriddle_runtime.a", "riddle_runtime.h"]);
    sandbox.ok("cc pick.o runtime/libriddle_runtime.a -lm -o pick");
    sandbox.ok("./pick").prints("user7 6\n");
    sandbox.exits(2, "riddlec --emit mir").says("needs a <FILE.rid>");
}

#[test]
fn only_the_stages_before_types_tolerate_a_type_error() {
    let sandbox = Sandbox::new(&[("a.rid", "fun wrong() -> bool { 1 }")]);
    sandbox.ok("riddlec a.rid --emit hir").shows("wrong");
    sandbox.fails("riddlec a.rid --emit mir").says("E0001").prints("");
    sandbox.fails("riddlec missing.rid --emit tokens").says("cannot read");
}

#[test]
fn time_passes_names_each_stage() {
    let run = sandbox().ok("riddlec pick.rid -o pick --time-passes");
    let stages = [
        "parse",
        "infer types",
        "borrows and escapes",
        "optimise",
        "generate code",
        "link",
        "total",
    ];
    stages.into_iter().fold(run, |run, stage| run.says(stage));
}
