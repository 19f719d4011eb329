//! Diagnostics and quick fixes, as buffers and the disk change.

use std::fs;

use serde_json::json;

use crate::client::{Client, MANIFEST, list, strings};

const CONFLICT: &str = "fun main() {
    let mut names = vec![1];
    let first = &names[0];
    names.push(2);
    println!(\"{first}\");
}
";

#[test]
fn a_borrow_error_comes_with_its_related_places_and_goes_when_fixed() {
    let mut client = Client::editing(CONFLICT);
    let found = client.expect_codes("main.rid", &["E0300"]);
    assert_eq!(found[0]["range"]["start"]["line"], 3);
    let lines: Vec<_> = list(&found[0]["relatedInformation"])
        .iter()
        .map(|each| each["location"]["range"]["start"]["line"].clone())
        .collect();
    assert!(lines.contains(&json!(2)) && lines.contains(&json!(4)), "{lines:?}");
    client.replace("main.rid", "&names[0]", "names[0]");
    client.expect_codes("main.rid", &[]);
    client.finish();
}

#[test]
fn a_cancelled_check_never_makes_a_file_look_clean() {
    let mut client = Client::editing(CONFLICT);
    for _ in 0..50 {
        client.replace("main.rid", "names.push", " names.push");
    }
    client.expect_codes("main.rid", &["E0300"]);
    assert!(client.published.iter().all(|each| list(&each["diagnostics"]).len() == 1));
}

#[test]
fn an_edit_that_cannot_be_applied_is_reported_and_recoverable() {
    let mut client = Client::editing("fun main() {}\n");
    client.expect_codes("main.rid", &[]);
    let nowhere = json!({ "line": 40, "character": 0 });
    client.change(
        "main.rid",
        json!({ "range": { "start": nowhere, "end": nowhere }, "text": "x" }),
        "fun main() {}\n".into(),
    );
    let found = client.diagnostics_when("main.rid", |found| !found.is_empty());
    assert!(strings(&found, "message")[0].contains("could not be applied"));
    assert!(client.shown[0].contains("could not be applied"));
    assert!(client.ask_with("formatting", "main.rid", "|fun", json!({})).is_err());
    client.notify(
        "textDocument/didSave",
        json!({ "textDocument": { "uri": client.uri("main.rid") } }),
    );
    client.expect_codes("main.rid", &[]);
}

#[test]
fn quick_fixes_are_the_compilers_suggestions() {
    let mut client =
        Client::editing("fn main() {\n    let _: HashSet<u8> = Default::default();\n}\n");
    for (marked, expected) in
        [("f|n", "fun main"), ("Hash|Set", "use std::collections::HashSet;\n\nfun main")]
    {
        let actions = client
            .ask_with("codeAction", "main.rid", marked, json!({ "context": { "diagnostics": [] } }))
            .unwrap();
        let fixed =
            client.applied("main.rid", &actions[0]["edit"]["changes"][client.uri("main.rid")]);
        assert!(fixed.starts_with(expected), "{fixed}");
        client.set_text("main.rid", &fixed);
    }
    client.expect_codes("main.rid", &[]);
}

#[test]
fn changes_on_disk_are_noticed() {
    let main = "mod util;\nfun main() { util::run(); help(); }\nfun help() { helper::go(); }\n";
    let helper = [
        ("helper/Clue.toml", "[package]\nname = \"helper\"\n"),
        ("helper/src/lib.rid", "pub fun go() {}\n"),
    ];
    let mut client = Client::start(&[MANIFEST, ("src/main.rid", main), helper[0], helper[1]]);
    client.open("src/main.rid");
    client.expect_codes("src/main.rid", &["E0050", "E0050"]);
    fs::write(client.root.join("src/util.rid"), "pub fun run(_: u8) {}\n").unwrap();
    client.expect_codes("src/main.rid", &["E0005", "E0050"]);
    fs::write(client.root.join("src/util.rid"), "pub fun run() {}\n").unwrap();
    client.expect_codes("src/main.rid", &["E0050"]);
    fs::write(
        client.root.join("Clue.toml"),
        format!("{}[dependencies]\nhelper = {{ path = \"helper\" }}\n", MANIFEST.1),
    )
    .unwrap();
    client.expect_codes("src/main.rid", &[]);
    fs::write(client.root.join("Clue.lock"), "not a lock file").unwrap();
    client.diagnostics_when("Clue.lock", |found| !found.is_empty());
    fs::remove_file(client.root.join("Clue.lock")).unwrap();
    client.expect_codes("Clue.lock", &[]);
}

#[test]
fn every_member_of_a_workspace_is_checked_against_unsaved_text() {
    let mut client = Client::start(&[
        ("Clue.toml", "[workspace]\ncrates = [\"app\", \"base\"]\n"),
        ("base/Clue.toml", "[package]\nname = \"base\"\n"),
        ("base/src/lib.rid", "pub fun size() -> u8 { 1 }\n"),
        (
            "app/Clue.toml",
            "[package]\nname = \"app\"\n[dependencies]\nbase = { path = \"../base\" }\n",
        ),
        ("app/src/main.rid", "fun main() { let _: u8 = base::size(); }\n"),
    ]);
    client.open("base/src/lib.rid");
    client.replace("base/src/lib.rid", "u8", "u16");
    client.expect_codes("app/src/main.rid", &["E0001"]);
    client.notify(
        "textDocument/didClose",
        json!({ "textDocument": { "uri": client.uri("base/src/lib.rid") } }),
    );
    client.expect_codes("app/src/main.rid", &[]);
}

#[test]
fn loose_modules_and_unsaved_buffers_are_checked() {
    let mut client = Client::start(&[
        ("main.rid", "mod part;\nconst N: u8 = 1;\nfun main() { part::get(); }\n"),
        ("part.rid", "pub fun get() -> bool { crate::N }\n"),
    ]);
    client.open("part.rid");
    client.expect_codes("part.rid", &["E0001"]);
    client.open_with("untitled:Untitled-1", "fun main() { let unused = 1; }");
    assert_eq!(
        client.expect_codes("untitled:Untitled-1", &["unused_variables"])[0]["tags"],
        json!([1])
    );
}

#[test]
fn the_manifest_is_checked_as_clue_checks_it() {
    let manifest = "[package]\nname = \"app\"\nversion = \"1.0.0\"\nentry = \"src/main.rid\"\ndescription = \"\"\nauthors = []\n\
        license = \"MIT\"\nrepository = \"\"\n[features]\nfast = []\n[build]\nlink = [\"m\"]\nsources = []\noverflow-checks = true\n\
        [runtime]\ngc = false\n";
    let mut client = Client::start(&[
        ("Clue.toml", manifest),
        ("src/main.rid", "fun get() -> &u8 { let n = 1; &n }\nfun main() { get(); }\n"),
    ]);
    client.open("Clue.toml");
    client.expect_codes("Clue.toml", &[]);
    client.expect_codes("src/main.rid", &["E0310"]);
    client.replace("Clue.toml", "license", "licence");
    let found = client.diagnostics_when("Clue.toml", |found| !found.is_empty());
    assert_eq!(client.covered("Clue.toml", &found[0]["range"]), "licence");
    let offered = client.ask("completion", "Clue.toml", "lic|ence");
    assert!(strings(&list(&offered["items"]), "label").contains(&"license".to_owned()));
}

#[test]
fn positions_use_the_negotiated_encoding() {
    for (offered, chosen) in [
        (json!(null), "utf-16"),
        (json!(["utf-8"]), "utf-8"),
        (json!(["ebcdic", "utf-32"]), "utf-32"),
    ] {
        let text = "fun main() {\r\n    let größe = \"🦀é\"; let _: u8 = größe;\r\n}\r\n";
        let mut client = Client::with_capabilities(
            &[("main.rid", text)],
            json!({ "general": { "positionEncodings": offered } }),
        );
        assert_eq!(client.capabilities["positionEncoding"], chosen);
        client.open("main.rid");
        let found = client.expect_codes("main.rid", &["E0001"]);
        assert_eq!(client.covered("main.rid", &found[0]["range"]), "größe");
        let hover = client.ask("hover", "main.rid", "u8 = |größe");
        assert_eq!(hover["range"], found[0]["range"]);
        client.replace("main.rid", "u8", "&str");
        client.expect_codes("main.rid", &[]);
    }
}

#[test]
fn an_edit_to_one_body_reaches_other_files_through_its_summary() {
    let main = "mod pick;\nfun main() {\n    let mut text = String::new();\n    let idle = 1;\n    let word = pick::first(&text);\n    text.clear();\n    println!(\"{word}\");\n}\n";
    let pick = "pub fun first(_text: &str) -> &str { helper(); \"\" }\nfun helper() {}\n";
    let mut client = Client::start(&[MANIFEST, ("src/main.rid", main), ("src/pick.rid", pick)]);
    client.open("src/pick.rid");
    client.expect_codes("src/main.rid", &["unused_variables"]);
    for (old, new, in_pick, in_main) in [
        ("helper();", "", &["dead_code"][..], &["unused_variables"][..]),
        ("\"\"", "helper(); _text", &[], &["E0300"]),
        ("; _text", "; let spare = 1; \"\"", &["unused_variables"], &["unused_variables"]),
        ("= 1;", "= ;", &[""], &[]),
        ("let spare = ;", "", &[], &["unused_variables"]),
    ] {
        client.replace("src/pick.rid", old, new);
        client.expect_codes("src/pick.rid", in_pick);
        client.expect_codes("src/main.rid", in_main);
    }
}
