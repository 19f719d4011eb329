//! Making packages, and what is said about a wrong manifest.

use crate::sandbox::{HELLO, Sandbox, manifest};

#[test]
fn new_packages_work_at_once() {
    let sandbox = Sandbox::new(&[]);
    sandbox.ok("clue new café");
    sandbox.ok("clue run café").prints("Hello, world!\n").says("Compiling café v0.1.0");
    assert_eq!(
        sandbox.list("café"),
        [".clue", ".git", ".gitignore", "Clue.lock", "Clue.toml", "src"]
    );
    sandbox.ok("clue new --lib my-lib --vcs none");
    sandbox.ok("cd my-lib/src && clue test").shows("1 passed").omits("warning");
    sandbox.ok("clue fmt --check my-lib");
    sandbox.ok("clue fmt --check café");
}

#[test]
fn nothing_is_overwritten() {
    let sandbox = Sandbox::new(&[("old/src/main.rid", HELLO), ("old/.gitignore", "*.log")]);
    sandbox.fails("clue new old").says("already exists");
    sandbox.ok("clue init old");
    sandbox.fails("cd old && clue init --lib").says("already has a `Clue.toml`");
    assert_eq!(
        (&*sandbox.read("old/src/main.rid"), &*sandbox.read("old/.gitignore")),
        (HELLO, "*.log\n/.clue\n")
    );
    sandbox.fails("clue new 'two words'").says("--name");
    sandbox.fails("clue new x --name ../escape");
    sandbox.fails("clue new --lib match").says("could not name");
    sandbox.exits(2, "clue new x --lib --bin");
    assert_eq!(sandbox.list("."), ["old"]);
}

#[test]
fn wrong_manifests_get_a_place_and_a_cause() {
    let cases = [
        ("[package\n", "Clue.toml:1:9: error[CLUE0002]"),
        ("", "Clue.toml:1:1: error[CLUE0004]: a manifest needs"),
        ("[package]\n", "Clue.toml:1:2: error[CLUE0004]: this table needs a `name`"),
        ("[package]\nname = 3", "Clue.toml:2:8: error[CLUE0004]: `name` must be a string"),
        ("[package]\nname = \"../up\"", "Clue.toml:2:8: error[CLUE0004]: a name holds only"),
        (&manifest("app", "version = \"1\""), "3:11: error[CLUE0004]: `1` is not a version"),
        (
            &manifest("app", "entry = \"gone.rid\""),
            "3:9: error[CLUE0004]: there is no file `gone.rid`",
        ),
        (&manifest("app", "[bin]\nname = \"a\""), "must be written `[[bin]]`"),
        (
            &manifest("app", "[[bin]]\nname = \"-o\"\npath = \"src/main.rid\""),
            "cannot start with `-`",
        ),
        (
            &manifest("app", "[dependencies]\njson = \"1\""),
            "4:1: error[CLUE0004]: dependency `json` needs a `path`",
        ),
        (
            &manifest("app", "[dependencies]\na = { git = \"--upload-pack=x\" }"),
            "4:13: error[CLUE0004]",
        ),
        (
            &manifest("app", "[dependencies]\na = { git = \"r\", tag = \"t\", rev = \"r\" }"),
            "only one of",
        ),
        (
            &manifest("app", "[dependencies]\na = { path = \"gone\" }"),
            "4:1: error[CLUE0001]: cannot find dependency `a`",
        ),
        (
            &manifest("app", "[features]\na = [\"b\"]"),
            "4:6: error[CLUE0004]: there is no feature `b`",
        ),
        (&manifest("app", "[build]\nlink = [\"-shared\"]"), "4:9: error[CLUE0004]"),
        (
            &manifest("app", "[runtime]\ngc = false\nsource = \"gc.c\""),
            "cannot go with `gc = false`",
        ),
        (
            "[workspace]\ncrates = [\"gone\"]",
            "2:11: error[CLUE0004]: there is no `Clue.toml` in `gone`",
        ),
    ];
    for (text, expected) in cases {
        let sandbox = Sandbox::new(&[("Clue.toml", text), ("src/main.rid", HELLO)]);
        sandbox.fails("clue build --message-format short").says(expected);
        assert_eq!(sandbox.list("."), ["Clue.toml", "src"]);
    }
    Sandbox::new(&[]).fails("clue build").says("error[CLUE0001]: there is no `Clue.toml`");
    Sandbox::app("[runtime]\ngc = false", &[("src/lib.rid", "")])
        .fails("clue build")
        .says("is for programs");
    Sandbox::app("", &[]).fails("clue build").says("nothing to build");
}

#[test]
fn an_unknown_key_is_a_warning_with_the_nearest_one() {
    let sandbox = Sandbox::app("verison = \"1.0.0\"\n", &[("src/main.rid", HELLO)]);
    sandbox
        .ok("clue check")
        .says("warning[CLUE0003]")
        .says("Clue.toml:3:1")
        .says("did you mean `version`?");
}

#[test]
fn help_and_completions() {
    let sandbox = Sandbox::new(&[]);
    sandbox.ok("clue --help").shows("Examples:");
    for shell in ["bash", "zsh", "fish"] {
        sandbox.ok(&format!("clue completions {shell}")).shows("explain-escapes");
    }
    sandbox.exits(2, "clue biuld").says("build");
}
