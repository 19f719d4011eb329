//! What someone who knows Cargo types without looking anything up.

use crate::sandbox::{HELLO, Sandbox, manifest};

const ECHO: &str = "fun main() { println!(\"{:?}\", std::env::args().skip(1).collect()); }";

#[test]
fn run_needs_no_separator_and_has_a_default() {
    let sandbox = Sandbox::app(
        "default-run = \"echo\"",
        &[("src/main.rid", HELLO), ("src/bin/echo.rid", ECHO), ("in.txt", "")],
    );
    sandbox.ok("clue run in.txt src -- -x").prints("[\"in.txt\", \"src\", \"-x\"]\n");
    sandbox.ok("cd src && clue run .. a --profile dev").prints("[\"a\"]\n");
    sandbox.ok("clue run --bin app --target x86_64-unknown-linux-gnu").prints("hello\n");
    sandbox.exits(2, "clue build --target wasm32-wasip1").says("x86_64-unknown-linux-gnu");
    sandbox.write(&[("Clue.toml", &manifest("app", "default-run = \"eko\""))]);
    sandbox.fails("clue run").says("Clue.toml:3:15").says("no program `eko`");
}

#[test]
fn packages_are_excluded_and_their_users_shown() {
    let sandbox = Sandbox::new(&[
        ("Clue.toml", "[workspace]\ncrates = [\"*\"]"),
        ("base/Clue.toml", &manifest("base", "")),
        ("base/src/lib.rid", ""),
        ("top/Clue.toml", &manifest("top", "[dependencies]\nbase = { path = \"../base\" }")),
        ("top/src/lib.rid", "broken"),
    ]);
    sandbox.ok("clue check --workspace --exclude top").says("Checking base");
    sandbox.fails("clue check --workspace --exclude tpo").says("`top`");
    let tree = sandbox.ok("clue tree -i base").stdout;
    assert!(tree.starts_with("base v0.1.0") && tree.contains("\n└── top v0.1.0"), "{tree}");
}

#[test]
fn a_dry_run_leaves_the_lock() {
    let sandbox = Sandbox::app(
        "[dependencies]\ndep = { git = \"dep\" }",
        &[("src/lib.rid", ""), ("dep/Clue.toml", &manifest("dep", "")), ("dep/src/lib.rid", "")],
    );
    let first = sandbox.commit("dep");
    sandbox.ok("clue generate-lockfile");
    sandbox.write(&[("dep/src/lib.rid", "// later")]);
    let second = sandbox.commit("dep");
    sandbox.ok("clue update --dry-run").says(&format!("#{first:.8} -> #{second:.8}"));
    assert!(sandbox.read("Clue.lock").contains(&first));
}

#[test]
fn installed_programs_are_listed_and_removed() {
    let sandbox = Sandbox::app("", &[("src/main.rid", HELLO), ("src/bin/echo.rid", ECHO)]);
    sandbox.write(&[("tools/bin/mine", "kept")]);
    sandbox.ok("clue install --path . --debug --root tools");
    sandbox.ok("clue install --list --root tools").prints("app:\n    app\n    echo\n");
    sandbox.fails("clue uninstall mine --root tools").says("not installed");
    sandbox.ok("clue uninstall app --root tools");
    assert_eq!(sandbox.list("tools/bin"), ["mine"]);
    sandbox.write(&[("tools/installed.json", r#"{ "../../Clue.toml": "app" }"#)]);
    sandbox.fails("clue uninstall app --root tools");
}

#[test]
fn clean_takes_parts() {
    let release = ".clue/build/x86_64-unknown-linux-gnu/release/app";
    let built = [(".clue/doc/index.html", ""), (".clue/build/app", ""), (release, "")];
    let sandbox = Sandbox::app("", &[&built[..], &[("src/main.rid", HELLO)]].concat());
    sandbox.ok("clue clean --doc --release");
    assert_eq!(sandbox.list(".clue"), ["build", "lock"]);
    assert_eq!(sandbox.list(".clue/build"), ["app"]);
}

#[test]
fn nothing_is_deleted_through_a_link() {
    let sandbox = Sandbox::app("", &[("src/lib.rid", ""), ("papers/doc/thesis", "kept")]);
    std::os::unix::fs::symlink("papers", sandbox.path(".clue")).unwrap();
    sandbox.fails("clue doc --no-deps").says("a symbolic link leads out");
    sandbox.fails("clue clean --doc").says("a symbolic link leads out");
    sandbox.ok("clue clean");
    assert_eq!(sandbox.read("papers/doc/thesis"), "kept");
}

#[test]
fn fmt_takes_options_after_a_separator_and_directories() {
    let sandbox = Sandbox::app("", &[("src/lib.rid", "use std::io;\nuse std::fs;\n")]);
    sandbox.ok("clue fmt --all -- --check");
    sandbox.fails("clue fmt --sort-imports -- --check").shows("+use std::fs;");
    sandbox.ok("riddle fmt --sort-imports .");
    assert_eq!(sandbox.read("src/lib.rid"), "use std::fs;\nuse std::io;\n");
}

#[test]
fn what_is_absent_says_what_to_do_instead() {
    let sandbox = Sandbox::app("edition = \"2024\"\n[profile.release]", &[("src/lib.rid", "")]);
    sandbox.ok("clue check").says("no editions").says("profiles are fixed");
    sandbox.exits(2, "clue clippy").says("`clue check` gives every lint");
    sandbox.exits(2, "clue publish").says("no registry");
    sandbox.ok("clue version").shows("clue 0.");
    sandbox.ok("clue --explain E0302").shows("two mutable borrows");
    sandbox.fails("riddlec --color always gone.rid").says("\u{1b}[");
}
