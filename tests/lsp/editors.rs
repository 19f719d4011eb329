//! The files in `editors/`: Neovim drives the server through its set-up snippet.

use std::io::ErrorKind;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::client::{MANIFEST, project};

const MAIN: &str = "mod tally;

fun main() {
    let mut counts = vec![tally::start()];
    let first = &counts[0];
    counts.push(2);
    println!(\"{first}\");
}
";

#[test]
fn neovim_sees_an_error_fixes_it_renames_and_completes() {
    let (directory, root) = project(&[
        MANIFEST,
        ("src/main.rid", MAIN),
        ("src/tally.rid", "pub fun start() -> u8 {\n    1\n}\n"),
    ]);
    let repository = Path::new(env!("CARGO_MANIFEST_DIR"));
    let tools = Path::new(env!("CARGO_BIN_EXE_riddle-lsp")).parent().unwrap().to_owned();
    let path = std::env::join_paths(
        [tools].into_iter().chain(std::env::split_paths(&std::env::var_os("PATH").unwrap())),
    );
    let mut neovim = Command::new("nvim");
    neovim
        .args(["--headless", "-n", "-i", "NONE", "-u"])
        .arg(repository.join("editors/neovim/riddle.lua"));
    neovim
        .arg("-S")
        .arg(repository.join("tests/lsp/neovim.lua"))
        .current_dir(&root)
        .stdin(Stdio::null())
        .env("PATH", path.unwrap());
    for variable in
        ["CLUE_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"]
    {
        neovim.env(variable, directory.path().join("home"));
    }
    let output = match neovim.output() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            return eprintln!("skipped: `nvim` is not installed");
        }
        output => output.unwrap(),
    };
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let read = |name| std::fs::read_to_string(root.join(name)).unwrap();
    assert_eq!(
        read("src/main.rid"),
        MAIN.replace("&counts", "counts").replace("start", "initial").replace("push(2)", "clear()")
    );
    assert!(read("src/tally.rid").starts_with("pub fun initial()"));
}

#[test]
fn the_grammar_knows_every_keyword() {
    let grammar = include_str!("../../editors/vscode/syntaxes/riddle.tmLanguage.json");
    serde_json::from_str::<serde_json::Value>(grammar).unwrap();
    let words: Vec<_> = grammar.split(['|', '(', ')']).collect();
    let missing = riddle_syntax::TokenKind::KEYWORDS
        .iter()
        .filter(|keyword| **keyword != "_" && !words.contains(keyword));
    assert_eq!(missing.collect::<Vec<_>>(), [&""; 0]);
}
