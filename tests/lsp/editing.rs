//! Completion, renaming and formatting.

use serde_json::{Value, json};

use crate::client::{Client, MANIFEST, list, strings};

const BANK: &str = "mod bank {
    pub struct Account { pub owner: String, secret: u32 }
    impl Account {
        pub fun open() -> Account { todo!() }
        pub fun deposit(&mut self, amount: u32) {}
        fun audit(&self) {}
    }
    pub enum Coin { Heads, Tails }
    fun hidden() {}
}
struct Point { across: u8, down: u8 }
";

/// The completions at the `|` of `code`, which follows `BANK`.
fn complete(client: &mut Client, code: &str) -> Vec<Value> {
    client.set_text("main.rid", &format!("{BANK}{}", code.replace('|', "")));
    list(&client.ask("completion", "main.rid", code)["items"])
}

#[test]
fn completion_answers_on_half_typed_code_and_hides_what_is_private() {
    let mut client = Client::editing("");
    for (code, offered, withheld) in [
        (
            "fun main() { let a = Box::new(bank::Account::open()); a.|",
            "owner deposit into",
            "secret audit open",
        ),
        (
            "fun main() { let a = bank::Account::open(); a.owner.|\n let b = 1; }",
            "push_str trim clone",
            "deposit",
        ),
        ("fun main() { println!(\"{}\", vec![1u8].iter().ma|); }", "map max", "filter"),
        ("fun f<T: Clone>(t: T) { (t, 1).0.| }", "clone", "len"),
        ("fun main() { 1u8.| }", "pow checked_add", "sqrt"),
        ("fun main() { bank::| }", "Account Coin", "hidden Point"),
        ("fun main() { bank::Account::|", "open deposit", "audit"),
        ("fun main() { bank::Coin::| }", "Heads Tails", "open"),
        ("fun main() { Vector::<u8>::wi| }", "with_capacity", "new"),
        ("use std::collections::{HashSet, |", "HashMap TreeMap", "Point"),
        (
            "fun main(first: u8) { { let inner = 1; } for index in 0..2 { | } let later = 2; }",
            "first index Point Some println! while",
            "inner later",
        ),
        ("fun main() { Point { across: 1, | } }", "down", "across main"),
        ("fun main() { let first = 1; // fi|\n }", "", "first"),
    ] {
        let labels = strings(&complete(&mut client, code), "label");
        let has = |label: &str| labels.iter().any(|each| each == label);
        assert!(
            offered.split_whitespace().all(has) && !withheld.split_whitespace().any(has),
            "{code}: {labels:?}"
        );
    }
}

#[test]
fn completion_imports_what_is_not_in_scope() {
    let mut client = Client::editing("");
    let found = complete(&mut client, "fun main() { let _: HashM|<u8, u8>; }");
    let item = found.iter().find(|item| item["label"] == "HashMap").unwrap();
    let text =
        client.applied("main.rid", &json!([item["textEdit"], item["additionalTextEdits"][0]]));
    assert!(
        text.starts_with("use std::collections::HashMap;\n\nmod bank")
            && text.contains("HashMap<u8, u8>"),
        "{text}"
    );
}

const MAIN: &str = "mod shape;
use shape::{Square, double};
fun main() {
    let edge = 2;
    let other = 3;
    let Square { mut edge } = Square { edge };
    edge += double(other);
    println!(\"{edge:>other$} {{edge}} {}\", String::new().len());
}
";

const SHAPE: &str = "#[derive(Clone)]\npub struct Square { pub edge: usize }\npub fun double(n: usize) -> usize { n * 2 }\nfun half() {}\n";

fn start() -> Client {
    let mut client = Client::start(&[MANIFEST, ("src/main.rid", MAIN), ("src/shape.rid", SHAPE)]);
    client.open("src/main.rid");
    client.open("src/shape.rid");
    client
}

#[test]
fn rename_reaches_other_files_shorthands_and_format_strings() {
    let mut client = start();
    for (file, marked, expected) in [
        ("src/main.rid", "dou|ble(other", &["{Square, fresh}", "+= fresh(", "pub fun fresh("][..]),
        (
            "src/shape.rid",
            "pub ed|ge",
            &["Square { fresh: mut edge } = Square { fresh: edge }", "pub fresh: usize"],
        ),
        ("src/main.rid", "let ed|ge", &["let fresh = 2", "{ mut edge } = Square { edge: fresh }"]),
        (
            "src/main.rid",
            "ed|ge +=",
            &["{ edge: mut fresh } = Square { edge }", "\"{fresh:>other$} {{edge}}"],
        ),
        ("src/main.rid", "let ot|her", &["double(fresh)", "{edge:>fresh$}"]),
    ] {
        let prepared = client.ask("prepareRename", file, marked);
        assert!(marked.replace('|', "").contains(&client.covered(file, &prepared)));
        let changes = client
            .ask_with("rename", file, marked, json!({ "newName": "fresh" }))
            .unwrap()["changes"]
            .take();
        let texts = ["src/main.rid", "src/shape.rid"]
            .map(|name| client.applied(name, &changes[client.uri(name)]))
            .concat();
        assert!(expected.iter().all(|part| texts.contains(part)), "{marked}: {texts}");
    }
}

#[test]
fn an_alias_is_renamed_apart_from_what_it_names() {
    let text = "mod m { pub use std::collections::HashMap as Map; }\n\
                use m::Map;\nfun f(a: Map<u8, u8>, b: m::Map<u8, u8>) { let _ = (a, b); }\n";
    let mut client = Client::editing(text);
    let edit = client.ask_with("rename", "main.rid", "a: M|ap", json!({ "newName": "Table" }));
    let renamed = client.applied("main.rid", &edit.unwrap()["changes"][client.uri("main.rid")]);
    assert_eq!(renamed, text.replace("Map", "Table").replace("HashTable", "HashMap"));
}

#[test]
fn a_module_is_renamed_with_its_file_and_directory() {
    let files = [
        MANIFEST,
        ("src/main.rid", "mod flat;\nmod deep;\nfun main() { flat::inner::f(); deep::g(); }\n"),
        ("src/flat.rid", "pub mod inner;"),
        ("src/flat/inner.rid", "pub fun f() {}"),
        ("src/deep/mod.rid", "pub fun g() {}"),
        ("src/stray.rid", ""),
    ];
    let edits = json!({ "documentChanges": true, "resourceOperations": ["rename"] });
    let mut client =
        Client::with_capabilities(&files, json!({ "workspace": { "workspaceEdit": edits } }));
    client.open("src/main.rid");
    for (marked, old, moved) in
        [("mod fl|at", "flat", &[".rid", ""][..]), ("de|ep::g", "deep", &[""])]
    {
        let edit = client.ask_with("rename", "src/main.rid", marked, json!({ "newName": "fresh" }));
        let changes = list(&edit.unwrap()["documentChanges"]);
        let text = client.applied("src/main.rid", &changes[0]["edits"]);
        assert_eq!(text, files[1].1.replace(old, "fresh"));
        let rename = |end| {
            let [old, new] = [old, "fresh"].map(|name| client.uri(&format!("src/{name}{end}")));
            json!({ "kind": "rename", "oldUri": old, "newUri": new })
        };
        assert_eq!(changes[1..], Vec::from_iter(moved.iter().map(rename)));
    }
    let taken =
        client.ask_with("rename", "src/main.rid", "mod fl|at", json!({ "newName": "stray" }));
    assert!(taken.unwrap_err().message.contains("already exists"));
}

#[test]
fn prepare_rename_and_rename_refuse_alike_and_say_why() {
    let mut client = start();
    for (marked, why) in [
        ("Str|ing", "not part of this workspace"),
        ("|let edge", "nothing to rename"),
        ("mod sh|ape", "its file"),
    ] {
        let prepared =
            client.ask_with("prepareRename", "src/main.rid", marked, json!({})).unwrap_err();
        let renamed = client
            .ask_with("rename", "src/main.rid", marked, json!({ "newName": "fresh" }))
            .unwrap_err();
        assert!(
            prepared.message == renamed.message && renamed.message.contains(why),
            "{marked}: {prepared:?}"
        );
    }
    for (marked, name, why) in [
        ("let ot|her", "two words", "not a valid name"),
        ("let ot|her", "match", "not a valid name"),
        ("let ot|her", "edge", "already names"),
        ("let ot|her", "double", "already names"),
        ("dou|ble(other", "half", "already names"),
    ] {
        let refusal = client
            .ask_with("rename", "src/main.rid", marked, json!({ "newName": name }))
            .unwrap_err();
        assert!(refusal.message.contains(why), "{name}: {refusal:?}");
    }
}

#[test]
fn formatting_changes_only_code_that_parses() {
    let mut client = Client::editing("// é\nfun main( ) {let x=1;}\n\nfun other() {}\n");
    let options = json!({ "options": { "tabSize": 4, "insertSpaces": true } });
    let edits = client.ask_with("formatting", "main.rid", "|fun", options.clone()).unwrap();
    assert_eq!(
        client.applied("main.rid", &edits),
        "// é\nfun main() {\n    let x = 1;\n}\n\nfun other() {}\n"
    );
    client.replace("main.rid", "1;}", "");
    assert_eq!(client.ask_with("formatting", "main.rid", "|fun", options).unwrap(), Value::Null);
}
