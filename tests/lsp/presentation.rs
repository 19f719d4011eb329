//! Hovers, hints, colours and signatures.

use serde_json::{Value, json};

use crate::client::{Client, list};

const TEXT: &str = "use std::sync::Mutex;
use std::thread;

/// The longer of two.
fun longer(left: &str, right: &str, unused: &str) -> &str {
    if left.len() > right.len() { left } else { right }
}

fun leak() -> &u32 {
    let kept = 7;
    &kept
}

/* two
   lines */
fun main() {
    let (hits, step, mut log) = (Mutex::new(0), 2u8, String::new());
    thread::spawn([ -> { *hits.lock() += step; log.push('x'); }]).join();
    longer((\"a\"), &\"b\".repeat(2), \"c\");
    leak();
}
";

fn hover(client: &mut Client, marked: &str) -> String {
    client.ask("hover", "main.rid", marked)["contents"]["value"]
        .as_str()
        .unwrap_or_default()
        .to_owned()
}

#[test]
fn hovers_show_types_docs_and_summaries() {
    let mut client = Client::editing(TEXT);
    for (marked, parts) in [
        (
            "lon|ger((",
            &[
                "fun longer(left: &str, right: &str, unused: &str) -> &str",
                "The longer of two.",
                "the result borrows from `left` and `right`",
            ][..],
        ),
        ("le|ak();", &["promotes `kept` to the heap"]),
        ("&ke|pt", &["kept: u32", "promoted to the heap"]),
        ("hi|ts.lock", &["hits: Mutex<u8>"]),
        ("re|peat", &["impl str", "fun repeat("]),
        ("|2u8", &["u8"]),
    ] {
        let text = hover(&mut client, marked);
        assert!(parts.iter().all(|part| text.contains(part)), "{marked}: {text}");
    }
}

#[test]
fn a_summary_takes_in_what_the_whole_program_puts_behind_dyn() {
    let mut client = Client::editing(
        "trait Pick { fun pick(&self, text: &str) -> &str; }
struct Echo;
impl Pick for Echo { fun pick(&self, text: &str) -> &str { text } }
fun through(picker: &dyn Pick, word: &str) -> &str { picker.pick(word) }
fun main() { through(&Echo, \"\"); }
",
    );
    let text = hover(&mut client, "thr|ough");
    assert!(text.contains("borrows from `word`"), "{text}");
}

#[test]
fn hints_show_types_promotions_captures_and_parameters() {
    let mut client = Client::editing(TEXT);
    let range =
        json!({ "start": { "line": 0, "character": 0 }, "end": { "line": 99, "character": 0 } });
    let hints =
        list(&client.ask_with("inlayHint", "main.rid", "|use", json!({ "range": range })).unwrap());
    let insert = |hint: &Value| json!({ "range": { "start": hint["position"], "end": hint["position"] }, "newText": format!("«{}»", hint["label"].as_str().unwrap()) });
    let shown = client.applied("main.rid", &hints.iter().map(insert).collect());
    for line in [
        "let «heap»kept«: u32» = 7;",
        "let («heap»hits«: Mutex<u8>», step«: u8», mut log«: String»)",
        "spawn(«shares hits, copies step, moves log»[ ->",
        "longer(«left:»(\"a\"), «right:»&\"b\".repeat(2), «unused:»\"c\");",
    ] {
        assert!(shown.contains(line), "{shown}");
    }
    let cause =
        hints.iter().find(|hint| hint["label"] == "heap").unwrap()["tooltip"]["value"].to_string();
    assert!(cause.contains("`kept` is promoted") && cause.contains("line 11"), "{cause}");
}

#[test]
fn semantic_tokens_follow_meaning_and_split_long_comments() {
    let mut client = Client::editing(TEXT);
    let data: Vec<usize> = serde_json::from_value(
        client.ask("semanticTokens/full", "main.rid", "|use")["data"].take(),
    )
    .unwrap();
    let legend = &client.capabilities["semanticTokensProvider"]["legend"]["tokenTypes"];
    let (lines, mut line, mut column): (Vec<_>, _, _) = (TEXT.lines().collect(), 0, 0);
    let mut tokens = Vec::new();
    for token in data.chunks(5) {
        (line, column) = (line + token[0], token[1] + if token[0] == 0 { column } else { 0 });
        tokens.push((&lines[line][column..column + token[2]], legend[token[3]].as_str().unwrap()));
    }
    for expected in [
        ("/* two", "comment"),
        ("   lines */", "comment"),
        ("thread", "namespace"),
        ("Mutex", "struct"),
        ("longer", "function"),
        ("left", "parameter"),
        ("hits", "variable"),
        ("lock", "method"),
        ("fun", "keyword"),
        ("'x'", "string"),
    ] {
        assert!(tokens.contains(&expected), "{expected:?} in {tokens:?}");
    }
    assert_eq!(list(&client.ask("semanticTokens/range", "main.rid", "ke|pt = 7")["data"]).len(), 5);
}

#[test]
fn signature_help_follows_the_argument_even_in_an_unfinished_call() {
    let mut client = Client::editing(
        "struct Pen;\nimpl Pen { fun draw(&self, from: (u8, u8), to: u8) -> bool { true } }\nfun main() { Pen.draw((1, 2), ",
    );
    for (marked, active) in [("draw((1, |2", "from: (u8, u8)"), ("2), |", "to: u8")] {
        let help = client.ask("signatureHelp", "main.rid", marked);
        let signature = &help["signatures"][0];
        let label = signature["label"].as_str().unwrap();
        assert_eq!(label, "draw(&self, from: (u8, u8), to: u8) -> bool");
        let range =
            &signature["parameters"][help["activeParameter"].as_u64().unwrap() as usize]["label"];
        assert_eq!(
            &label[range[0].as_u64().unwrap() as usize..range[1].as_u64().unwrap() as usize],
            active
        );
    }
}
