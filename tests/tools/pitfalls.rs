//! The properties in `tests/pitfalls/README.md` that need a tool and have no other test.

use crate::sandbox::{HELLO, Sandbox, manifest};

#[test]
fn a_comment_must_be_closed_but_may_end_the_file() {
    let sandbox = Sandbox::app("", &[("src/main.rid", "fun main() {}\n/* open")]);
    for command in ["riddlec src/main.rid", "riddle fmt src/main.rid", "clue check", "clue doc"] {
        sandbox.fails(command).says("comment");
    }
    sandbox.write(&[("src/main.rid", "fun main() {}\n/* closed */")]);
    for command in ["riddlec src/main.rid", "clue check", "riddle fmt src/main.rid"] {
        sandbox.ok(command);
    }
}

#[test]
fn a_changed_runtime_or_a_lost_output_is_built_again() {
    let runtime = |greeting| {
        format!(
            "#include <stdio.h>\n#include <stdlib.h>
            void rgc_init(void *bottom) {{ fputs(\"{greeting}\", stderr); }}
            void *rgc_alloc(size_t size, const void *descriptor) {{ return calloc(1, size + 1); }}
            void *rgc_realloc(void *old, size_t size) {{ return realloc(old, size); }}
            void rgc_free(void *old) {{ free(old); }}
            void rgc_collect(void) {{}}"
        )
    };
    let files = [("src/main.rid", HELLO), ("gc.c", &runtime("first"))];
    let sandbox = Sandbox::app("[runtime]\nsource = \"gc.c\"", &files);
    sandbox.ok("clue run").says("first");
    sandbox.write(&[("gc.c", &runtime("other"))]);
    sandbox.ok("clue run").says("other");
    std::fs::remove_file(sandbox.path(".clue/build/app")).unwrap();
    sandbox.ok("clue build");
    sandbox.ok(".clue/build/app").prints("hello\n");
}

#[test]
fn a_dependency_sees_the_arguments_and_its_other_files_are_not_locked() {
    let files = [
        ("src/main.rid", "fun main() { println!(\"{}\", dep::last()); }"),
        ("dep/Clue.toml", &manifest("dep", "")),
        ("dep/src/lib.rid", "pub fun last() -> String { std::env::args().last().unwrap() }"),
    ];
    let sandbox = Sandbox::app("[dependencies]\ndep = { path = \"dep\" }", &files);
    sandbox.ok("clue run -- één").prints("één\n");
    sandbox.write(&[("README.md", "new"), ("dep/notes.txt", "new")]);
    sandbox.ok("clue build --locked").omits("Compiling");
}

#[test]
fn a_comment_moves_the_line_tables() {
    let program = "#[inline(never)]\nfun fail() { panic!() }\nfun main() { fail(); println!(); }";
    let sandbox = Sandbox::app("", &[("src/main.rid", program)]);
    sandbox.exits(101, "RIDDLE_BACKTRACE=1 clue run").says("main.rid:3");
    sandbox.write(&[("src/main.rid", &format!("// one\n// two\n{program}"))]);
    sandbox.exits(101, "RIDDLE_BACKTRACE=1 clue run").says("main.rid:5").omits("main.rid:3");
}

#[test]
fn a_line_of_input_must_be_utf8() {
    let program =
        "fun main() { for line in std::io::stdin().lines() { println!(\"{:?}\", line.ok()); } }";
    let sandbox = Sandbox::new(&[("echo.rid", program)]);
    std::fs::write(sandbox.path("input"), b"\xc3\xa9\n\xff\n").unwrap();
    sandbox.ok("riddlec echo.rid -o echo");
    sandbox.ok("sh -c './echo < input'").prints("Some(\"é\")\nNone\n");
}
