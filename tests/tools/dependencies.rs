//! Path and git dependencies, features, the lock file, and the commands that edit them.

use serde_json::Value;

use crate::sandbox::{HELLO, Sandbox, manifest};

const MAIN: &str = "fun main() { println!(\"{}\", dep::VALUE); }";

fn library(sandbox: &Sandbox, name: &str, more: &str, source: &str) {
    let name_only = name.rsplit('/').next().unwrap();
    sandbox.write(&[
        (&format!("{name}/Clue.toml"), &manifest(name_only, more)),
        (&format!("{name}/src/lib.rid"), source),
    ]);
}

fn value(number: i32) -> String {
    format!("pub const VALUE: i32 = {number};")
}

#[test]
fn a_shared_dependency_is_one_package() {
    let more = "[dependencies]\nleft-side = { path = \"left\" }\nr = { path = \"right\", package = \"right\", version = \"0.1\" }";
    let sandbox = Sandbox::app(
        more,
        &[("src/main.rid", "fun main() { println!(\"{}\", r::take(left_side::make())); }")],
    );
    let on_base = "[dependencies]\nbase = { path = \"../base\" }";
    library(&sandbox, "base", "", "pub struct Token(pub i32);");
    library(&sandbox, "left", on_base, "pub fun make() -> base::Token { base::Token(9) }");
    library(&sandbox, "right", on_base, "pub fun take(token: base::Token) -> i32 { token.0 }");
    sandbox.ok("clue run").prints("9\n");
    let tree = "app v0.1.0 (.)\n├── left v0.1.0 (./left)\n│   └── base v0.1.0 (./base)\n└── right v0.1.0 (./right)\n    └── base v0.1.0 (./base)\n";
    assert_eq!(sandbox.ok("clue tree").stdout.replace(sandbox.root.to_str().unwrap(), "."), tree);
    let metadata: Value = serde_json::from_str(&sandbox.ok("clue metadata").stdout).unwrap();
    assert_eq!(metadata["packages"].as_array().unwrap().len(), 4);
    assert_eq!(metadata["packages"][0]["dependencies"][1]["rename"], "r");
    library(&sandbox, "base", "[dependencies]\nleft = { path = \"../left\" }", "");
    sandbox.fails("clue check").says("dependency cycle: left -> base -> left");
    library(&sandbox, "right", "version = \"0.2.0\"", "");
    sandbox.fails("clue check").says("version 0.2.0, which does not match `^0.1`");
}

#[test]
fn features_are_unified_and_leave_the_lock_alone() {
    let more = "\
        [dependencies]
        dep = { path = \"dep\", default-features = false }
        extra = { path = \"extra\", optional = true }
        [features]
        default = [\"dep/one\"]
        weak = [\"extra?/four\"]";
    let sandbox = Sandbox::app(more, &[("src/main.rid", MAIN)]);
    let bits = "pub const VALUE: i32 = cfg!(feature = \"one\") as i32 + 2 * cfg!(feature = \"two\") as i32 + 4 * cfg!(feature = \"four\") as i32;";
    library(
        &sandbox,
        "dep",
        "[features]\ndefault = [\"two\"]\none = []\ntwo = []\nfour = []",
        bits,
    );
    library(
        &sandbox,
        "extra",
        "[dependencies]\ndep = { path = \"../dep\" }\n[features]\nfour = [\"dep/four\"]",
        "",
    );
    sandbox.ok("clue run").prints("1\n").omits("extra");
    sandbox.ok("clue run --locked --no-default-features").prints("0\n");
    sandbox.ok("clue run --locked --features weak").prints("1\n");
    sandbox.ok("clue run --locked --features extra").prints("3\n");
    sandbox.ok("clue run --locked --features weak,extra").prints("7\n");
    sandbox.ok("clue run --locked --features dep/four").prints("5\n");
    sandbox.fails("clue run --features waek").says("did you mean `weak`?");
    sandbox.fails("clue run --features dep/five").says("`dep` has no feature `five`");
}

#[test]
fn the_lock_pins_a_commit_until_it_is_updated() {
    let sandbox =
        Sandbox::new(&[("app/Clue.toml", &manifest("app", "")), ("app/src/main.rid", MAIN)]);
    library(&sandbox, "dep", "", &value(1));
    let first = sandbox.commit("dep");
    sandbox.fails("cd app && clue check --locked").says("`Clue.lock` is missing");
    sandbox.ok(&format!("cd app && clue add --git 'file://{}'", sandbox.path("dep").display()));
    let lock = sandbox.read("app/Clue.lock");
    assert!(lock.contains(&first) && !lock.contains("énigme"), "{lock}");
    library(&sandbox, "dep", "", &value(2));
    let second = sandbox.commit("dep");
    sandbox.ok("clue run app --frozen").prints("1\n");
    sandbox.fails("CLUE_HOME=../.home/other clue run app --offline").says("has not been fetched");
    sandbox.ok("CLUE_HOME=../.home/other clue run app --locked").prints("1\n");
    sandbox.fails("cd app && clue update --locked").says("out of date for package `dep`");
    assert_eq!(sandbox.read("app/Clue.lock"), lock);
    sandbox.fails("cd app && clue update dap").says("did you mean `dep`?");
    sandbox.ok("cd app && clue update dep").says(&format!("dep #{first:.8} -> #{second:.8}"));
    sandbox.ok("clue run app --offline").prints("2\n");
    sandbox.write(&[("app/Clue.lock", "<<<<<<< ours\n")]);
    sandbox.fails("clue fetch app").says("cannot read `Clue.lock`");
}

#[test]
fn branches_tags_and_revisions_of_a_repository_with_several_packages() {
    let sandbox =
        Sandbox::new(&[("app/Clue.toml", &manifest("app", "")), ("app/src/main.rid", MAIN)]);
    library(
        &sandbox,
        "repo/crates/dep",
        "[dependencies]\ninner = { path = \"../inner\" }",
        "pub use inner::VALUE; fun unused() {}",
    );
    let commit = |number, then: &str| {
        library(&sandbox, "repo/crates/inner", "", &value(number));
        let commit = sandbox.commit("repo");
        sandbox.ok(&format!("cd repo && git {then}"));
        commit
    };
    let first = commit(1, "status");
    commit(2, "tag v2");
    commit(3, "branch stable");
    commit(4, "status");
    for (flag, expected) in [
        (&*format!("--rev {first:.10}"), "1\n"),
        ("--tag v2", "2\n"),
        ("--branch stable", "3\n"),
        ("", "4\n"),
    ] {
        sandbox.ok(&format!("cd app/src && clue add dep --git ../../repo {flag}"));
        sandbox.ok("clue run app").prints(expected).omits("warning");
    }
    assert_eq!(
        sandbox.read("app/Clue.toml"),
        manifest("app", "\n[dependencies]\ndep = { git = \"../repo\" }\n")
    );
    sandbox.fails("cd app && clue add dep --git ../repo --tag v9").says("has no tag `v9`");
    sandbox.fails("cd app && clue add --git ../repo").says("several packages");
    sandbox
        .fails("cd app && clue add --git ../absent")
        .says("does not appear to be a git repository");
}

#[test]
fn a_git_package_cannot_reach_outside_its_repository() {
    let sandbox =
        Sandbox::app("[dependencies]\ndep = { git = \"dep\" }", &[("src/main.rid", HELLO)]);
    library(&sandbox, "private", "", "");
    library(
        &sandbox,
        "dep",
        &format!("[dependencies]\nprivate = {{ path = '{}' }}", sandbox.path("private").display()),
        "",
    );
    sandbox.commit("dep");
    sandbox.fails("clue build").says("must lie in its repository");
    library(
        &sandbox,
        "dep",
        &format!("[lib]\npath = '{}'", sandbox.path("private/src/lib.rid").display()),
        "",
    );
    sandbox.commit("dep");
    sandbox.fails("clue build").says("lib.rid`, which must lie in its repository");
}

#[test]
fn edits_keep_comments_and_line_ends() {
    let original = "# top\r\n[package]\r\nname   = \"app\" # aligned\r\n\r\n[dependencies]\r\n# why\r\nold = {path=\"old\"} # kept\r\n\r\n[features]\r\nall = []\r\n";
    let sandbox = Sandbox::new(&[("Clue.toml", original), ("src/main.rid", HELLO)]);
    library(&sandbox, "old", "", "");
    library(&sandbox, "dep", "[features]\nfast = []", "");
    sandbox.fails("clue add json").says("--path");
    sandbox.fails("clue add --path dep --features slow").says("no feature `slow`");
    sandbox.fails("clue add --path dep --rename 'a b'");
    sandbox.fails("clue remove dep").says("not in `[dependencies]`");
    assert_eq!(sandbox.read("Clue.toml"), original);
    sandbox.ok("clue add --path dep --rename new --optional --features fast");
    let line =
        "new = { path = \"dep\", package = \"dep\", optional = true, features = [\"fast\"] }\r\n";
    let added = original.replace("kept\r\n", &format!("kept\r\n{line}"));
    assert_eq!(sandbox.read("Clue.toml"), added);
    assert!(sandbox.read("Clue.lock").contains("\"dep\""));
    sandbox.write(&[("Clue.toml", &added.replace("all = []", "all = [\"new\", \"new/fast\"]"))]);
    sandbox.ok("clue remove new");
    assert_eq!(sandbox.read("Clue.toml"), original);
    assert!(!sandbox.read("Clue.lock").contains("\"dep\""));
}

#[test]
fn one_relative_url_can_name_two_repositories() {
    let more = "[dependencies]\ndep = { git = \"dep\" }\ninner = { path = \"inner\" }";
    let main = "fun main() { println!(\"{} {}\", dep::VALUE, inner::VALUE); }";
    let sandbox = Sandbox::app(more, &[("src/main.rid", main)]);
    library(&sandbox, "inner", "[dependencies]\ndep = { git = \"dep\" }", "pub use dep::VALUE;");
    for (directory, number) in [("dep", 1), ("inner/dep", 2)] {
        library(&sandbox, directory, "", &value(number));
        sandbox.commit(directory);
    }
    sandbox.ok("clue run").prints("1 2\n");
}
