//! Targets, workspaces, C code, and the commands that build.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::Value;

use crate::sandbox::{HELLO, Sandbox, manifest};

fn printing(expression: &str) -> String {
    format!("fun main() {{ println!(\"{{}}\", {expression}); }}\n")
}

#[test]
fn run_passes_arguments_status_and_directory() {
    let main = "mod util;\nfun main() -> i32 { println!(\"{}\", util::read()); 3 }";
    let util = "pub fun read() -> String {\n    std::fs::read_to_string(std::env::args().nth(1).unwrap()).unwrap()\n}";
    let sandbox = Sandbox::app(
        "",
        &[("src/main.rid", main), ("src/util/mod.rid", util), ("data/-in", "text")],
    );
    sandbox
        .exits(3, "cd data && clue run -- -in")
        .prints("text\n")
        .says("Running `.clue/build/app -in`");
    assert_eq!(sandbox.exits(3, "clue run -q -- data/-in").stderr, "");
    sandbox.exits(101, "clue run").says("panicked at src/util/mod.rid:2:");
}

#[test]
fn profiles_differ_in_place_and_overflow() {
    let sandbox = Sandbox::app(
        "",
        &[("src/main.rid", &printing("254 + 2 * std::env::args().count() as u8"))],
    );
    sandbox.exits(101, "clue run").says("overflow");
    sandbox.ok("clue build --release");
    sandbox.ok(".clue/build/x86_64-unknown-linux-gnu/release/app").prints("0\n");
    sandbox.write(&[("Clue.toml", &manifest("app", "[build]\noverflow-checks = false"))]);
    sandbox.ok("clue run").prints("0\n");
    sandbox.ok("clue clean");
    assert_eq!(sandbox.list("."), ["Clue.lock", "Clue.toml", "src"]);
}

#[test]
fn targets_are_found_and_chosen() {
    let more = "[features]\nextra = []\n[[bin]]\nname = \"gated\"\npath = \"gated.rid\"\nrequired-features = [\"extra\"]";
    let sandbox = Sandbox::app(
        more,
        &[
            ("src/lib.rid", "pub fun answer() -> i32 { let unused = 1; 42 }"),
            ("src/main.rid", &printing("app::answer()")),
            ("src/bin/second.rid", &printing("app::answer() + 1")),
            ("examples/demo/main.rid", &printing("app::answer() + 2")),
            ("gated.rid", HELLO),
        ],
    );
    assert_eq!(sandbox.ok("clue build").stderr.matches("warning:").count(), 1);
    assert!(
        sandbox.path(".clue/build/second").exists() && !sandbox.path(".clue/build/gated").exists()
    );
    sandbox.fails("clue run").says("`app`, `second`");
    sandbox.ok("clue run --bin app").prints("42\n");
    sandbox.ok("clue run --example demo").prints("44\n");
    sandbox.fails("clue run --bin secnod").says("did you mean `second`?");
    sandbox.fails("clue run --bin gated").says("--features extra");
    sandbox.ok("clue run --bin gated --features extra").prints("hello\n");
    Sandbox::app("", &[("src/main.rid", HELLO)])
        .fails("clue build --lib")
        .says("no target is selected");
}

#[test]
fn a_failed_build_keeps_the_old_program_and_reports_in_json() {
    let sandbox = Sandbox::app("", &[("src/main.rid", HELLO)]);
    let events = |text: String| {
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect::<Vec<Value>>()
    };
    let built = events(sandbox.ok("clue build --message-format json").stdout);
    assert_eq!(built[0]["executable"], sandbox.path(".clue/build/app").to_str().unwrap());
    sandbox.write(&[("src/main.rid", "fun main() { missing }")]);
    let failed = events(sandbox.fails("clue build --message-format json").stdout);
    assert_eq!(failed[0]["message"]["spans"][0]["file_name"], "src/main.rid");
    assert_eq!(
        (&failed[1]["reason"], &failed[1]["success"]),
        (&"build-finished".into(), &false.into())
    );
    sandbox.ok(".clue/build/app").prints("hello\n");
    sandbox.write(&[("src/main.rid", "")]);
    sandbox.fails("clue check").says("E0401");
}

#[test]
fn concurrent_builds_take_turns() {
    let sandbox = Sandbox::app("", &[("src/main.rid", HELLO)]);
    std::thread::scope(|scope| {
        (0..4).for_each(|_| drop(scope.spawn(|| sandbox.ok("clue run").prints("hello\n"))))
    });
    assert_eq!(sandbox.list("."), [".clue", "Clue.lock", "Clue.toml", "src"]);
}

#[test]
fn a_workspace_shares_a_lock_and_a_build_directory() {
    let sandbox = Sandbox::new(&[("Clue.toml", "# ours\n[workspace]\ncrates = [\"libs/*\"]\n")]);
    sandbox.fails("clue build").says("no packages");
    sandbox.ok("clue new --lib libs/maths");
    sandbox.ok("clue new app");
    assert_eq!(sandbox.read("Clue.toml"), "# ours\n[workspace]\ncrates = [\"libs/*\", \"app\"]\n");
    sandbox.ok("clue add -p app --path libs/maths");
    sandbox.write(&[("app/src/main.rid", &printing("maths::add(1, 2)"))]);
    sandbox.ok("cd app && clue run").prints("3\n");
    sandbox.ok("clue run -p app").prints("3\n");
    sandbox.ok("cd app && clue test --workspace").shows("test tests::adds ... ok");
    sandbox.fails("clue check -p math").says("did you mean `maths`?");
    assert_eq!(sandbox.list("app"), ["Clue.toml", "src"]);
    assert!(sandbox.path("Clue.lock").exists() && sandbox.path(".clue/build/app").exists());
}

#[test]
fn c_sources_and_libraries_are_linked_and_rebuilt() {
    let main = format!(
        "unsafe extern \"C\" {{ safe fun root(n: f64) -> f64; }}\n{}",
        printing("root(16.0)")
    );
    let c = |function| {
        format!("#include <math.h>\ndouble root(double n) {{ return {function}(n); }}\n")
    };
    let build = "[build]\nsources = [\"-root file.c\"]\nlink = [\"m\"]";
    let sandbox = Sandbox::app(build, &[("src/main.rid", &main), ("-root file.c", &c("sqrt"))]);
    sandbox.ok("clue run").prints("4\n");
    sandbox.write(&[("-root file.c", &c("fabs"))]);
    sandbox.ok("clue run").prints("16\n");
    sandbox.write(&[("-root file.c", "not C")]);
    sandbox.fails("clue build").says("-root file.c");
}

#[test]
fn c_programs_call_static_and_shared_libraries() {
    let library = "\
        enum List { Nil, Cons(i64, &List) }
        extern \"C\" fun sum_to(n: i64) -> i64 {
            let mut list = &List::Nil;
            for i in 1..=n { list = &List::Cons(i, list); }
            let mut sum = 0;
            while let List::Cons(i, rest) = list { sum += i; list = rest; }
            println!(\"{}\", format!(\"summed {n}\"));
            sum
        }";
    let caller = "#include <stdint.h>\nint64_t sum_to(int64_t);\nint main(void) { return sum_to(1000000) != 500000500000; }";
    let sandbox = Sandbox::app(
        "[lib]\ncrate-type = [\"staticlib\", \"cdylib\"]",
        &[("src/lib.rid", library), ("main.c", caller)],
    );
    for (flag, directory) in
        [("", ".clue/build"), ("--release", ".clue/build/x86_64-unknown-linux-gnu/release")]
    {
        sandbox.ok(&format!("clue build {flag}"));
        sandbox.ok(&format!("cc main.c {directory}/libapp.a -lm -lpthread -o static"));
        sandbox.ok("./static").prints("summed 1000000\n");
        sandbox.ok(&format!("cc main.c -L {directory} -lapp -o shared"));
        sandbox.ok(&format!("LD_LIBRARY_PATH={directory} ./shared")).prints("summed 1000000\n");
    }
}

#[test]
fn the_runtime_table_chooses_the_memory_manager() {
    let main = "fun boxed(n: i32) -> &i32 { let value = n; &value }\nfun main() { println!(\"{}\", boxed(5)); }";
    let runtime = "\
        #include <stdint.h>\n#include <stdio.h>\n#include <stdlib.h>
        void rgc_init(void *bottom) { fputs(\"own runtime\\n\", stderr); }
        void *rgc_alloc(size_t size, const uint32_t *descriptor) { return calloc(1, size + 1); }
        void *rgc_realloc(void *old, size_t size) { return realloc(old, size); }
        void rgc_free(void *old) { free(old); }
        void rgc_collect(void) {}";
    let sandbox =
        Sandbox::app("[runtime]\nsource = \"gc.c\"", &[("src/main.rid", main), ("gc.c", runtime)]);
    sandbox.ok("clue run --explain-escapes").prints("5\n").says("own runtime").says("note[E0200]");
    sandbox.write(&[("Clue.toml", &manifest("app", "[runtime]\ngc = false"))]);
    sandbox.fails("clue check").says("E0310");
}

#[test]
fn fmt_and_doc_cover_the_package() {
    let sandbox = Sandbox::app(
        "",
        &[
            (
                "src/lib.rid",
                "#[cfg(windows)] mod other;\n/// Trims <b>it</b>.\npub fun trim(text:&str)->&str{text.trim()}",
            ),
            ("src/other.rid", "fun  f(){}"),
            ("tests/one.rid", "fun  main(){}"),
            ("tests/data/broken.rid", "fun ("),
        ],
    );
    sandbox.fails("clue fmt --check").shows("src/other.rid").shows("tests/one.rid");
    sandbox.ok("clue fmt");
    sandbox.ok("clue fmt --check");
    assert_eq!(sandbox.read("src/other.rid"), "fun f() {}\n");
    sandbox.ok("BROWSER=echo clue doc --no-deps --open").shows(".clue/doc/index.html");
    sandbox.ok("grep -r 'Trims &lt;b&gt;it' .clue/doc");
}

#[test]
fn install_replaces_only_its_own_programs() {
    let sandbox = Sandbox::new(&[
        ("tool/Clue.toml", &manifest("tool", "")),
        ("tool/src/main.rid", HELLO),
        ("usr/bin/tool", "mine"),
    ]);
    sandbox.ok("clue install --path tool");
    sandbox.ok(".home/bin/tool").prints("hello\n");
    sandbox.write(&[("tool/src/main.rid", &printing("2"))]);
    sandbox.commit("tool");
    sandbox.ok("clue install --debug --git tool");
    sandbox.ok(".home/bin/tool").prints("2\n");
    sandbox.fails("clue install --debug --path tool --root usr").says("--force");
    assert_eq!(sandbox.read("usr/bin/tool"), "mine");
    sandbox.ok("clue install --debug --path tool --root usr --force");
    sandbox.ok("usr/bin/tool").prints("2\n");
}

#[test]
fn watch_follows_sources_and_the_manifest() {
    let sandbox = Sandbox::app("", &[("src/main.rid", "fun main() { eprintln!(\"first\"); }")]);
    let (reader, writer) = std::io::pipe().unwrap();
    let clue = shlex::try_quote(env!("CARGO_BIN_EXE_clue")).unwrap();
    let mut watcher = sandbox
        .command(&format!("timeout 120 {clue} watch run"))
        .stdout(Stdio::null())
        .stderr(writer)
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(reader).lines().map(Result::unwrap);
    let steps: [(&str, &[(&str, &str)]); 5] = [
        ("first", &[("src/main.rid", "mod m;\nfun main() { m::f() }")]),
        ("could not compile", &[("src/m.rid", "pub fun f() { eprintln!(\"second\"); }")]),
        ("second", &[("Clue.toml", "[package")]),
        ("CLUE0002", &[("Clue.toml", &manifest("renamed", ""))]),
        (".clue/build/renamed", &[]),
    ];
    let missed = steps.iter().find(|(awaited, edits)| {
        let seen = lines.any(|line| line.contains(awaited));
        sandbox.write(edits);
        !seen
    });
    sandbox.command(&format!("sh -c 'kill {}'", watcher.id())).status().unwrap();
    watcher.wait().unwrap();
    assert_eq!(missed, None);
}

#[test]
fn only_work_is_announced() {
    let sandbox = Sandbox::app("", &[("src/main.rid", "fun main() { let unused = 1; }")]);
    sandbox.ok("clue build").says("Compiling app");
    sandbox
        .ok("clue build -v")
        .omits("Compiling")
        .says("Fresh bin `app` .clue/build/app")
        .says("`unused`");
    sandbox.ok("clue clean");
    sandbox.ok("clue build").says("Compiling app");
    sandbox.write(&[("src/main.rid", HELLO)]);
    sandbox.ok("clue run").says("Compiling app").prints("hello\n");
}
