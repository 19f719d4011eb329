//! The server answers, whatever it is asked and whatever the text is.

use serde_json::{Value, json};

use crate::client::{Client, list, strings};

/// Each request about a position, with the capability that advertises it.
const AT_POSITION: &[(&str, &str)] = &[
    ("hover", "hoverProvider"),
    ("definition", "definitionProvider"),
    ("implementation", "implementationProvider"),
    ("references", "referencesProvider"),
    ("documentHighlight", "documentHighlightProvider"),
    ("completion", "completionProvider"),
    ("signatureHelp", "signatureHelpProvider"),
    ("prepareRename", "renameProvider"),
    ("rename", "renameProvider"),
    ("codeAction", "codeActionProvider"),
];

const ON_DOCUMENT: &[(&str, &str)] = &[
    ("documentSymbol", "documentSymbolProvider"),
    ("formatting", "documentFormattingProvider"),
    ("inlayHint", "inlayHintProvider"),
    ("semanticTokens/full", "semanticTokensProvider"),
    ("semanticTokens/range", "semanticTokensProvider"),
];

const REQUEST_FAILED: i32 = -32803;

const TEXT: &str = "use std::{fmt::Debug as D};
#[derive(Debug)] enum E<T> { A { é: [T; 1 + 1] }, B(u8) }
trait S { type U; fun m(&self) -> Self::U; }
impl<T: D> S for E<T> { type U = u8; /* c */
fun m(&self) -> u8 { let f = [n -> n]; mod i { pub const K: u8 = 1; }
match self { E::A { é } => { println!(\"{é:?}\"); i::K } B(n) => f(*n).pow(2) } } }
";

/// Sends every one of `requests` at `offset`, and checks that none fails but by a refusal.
fn ask_all(client: &mut Client, requests: &[(&str, &str)], text: &str, offset: usize) {
    let position = client.position(text, offset);
    let params = json!({
        "textDocument": { "uri": client.uri("main.rid") },
        "position": position,
        "range": { "start": { "line": 0, "character": 0 }, "end": position },
        "context": { "includeDeclaration": true, "diagnostics": [], "triggerKind": 1, "isRetrigger": false },
        "newName": "fresh",
        "options": { "tabSize": 4, "insertSpaces": true },
    });
    let ids: Vec<_> = requests
        .iter()
        .map(|(method, _)| client.send(&format!("textDocument/{method}"), params.clone()))
        .collect();
    for (id, (method, _)) in ids.into_iter().zip(requests) {
        let fault = client.response(id).err().filter(|error| error.code != REQUEST_FAILED);
        assert!(fault.is_none(), "{method} at {offset} of {text:?}: {fault:?}");
    }
}

fn boundaries(text: &str) -> impl Iterator<Item = usize> {
    (0..=text.len()).filter(|&offset| text.is_char_boundary(offset))
}

fn assert_no_fault(client: Client) {
    let messages =
        client.published.iter().flat_map(|each| strings(&list(&each["diagnostics"]), "message"));
    assert_eq!(
        messages.filter(|message| message.contains("internal")).collect::<Vec<_>>(),
        [""; 0]
    );
    assert_eq!(client.shown, [""; 0]);
    client.finish();
}

#[test]
fn every_request_at_the_end_of_every_truncation() {
    let mut client = Client::editing("");
    for end in boundaries(TEXT) {
        client.set_text("main.rid", &TEXT[..end]);
        ask_all(&mut client, &[AT_POSITION, ON_DOCUMENT].concat(), &TEXT[..end], end);
    }
    assert_no_fault(client);
}

#[test]
fn every_request_at_every_position_of_a_truncated_file() {
    let text = &TEXT[..TEXT.find("2) }").unwrap()];
    let mut client = Client::editing(text);
    boundaries(text).for_each(|offset| ask_all(&mut client, AT_POSITION, text, offset));
    assert_no_fault(client);
}

#[test]
fn every_request_is_advertised() {
    let client = Client::start(&[]);
    for (_, capability) in [AT_POSITION, ON_DOCUMENT, &[("", "workspaceSymbolProvider")]].concat() {
        assert!(!client.capabilities[capability].is_null(), "{capability}");
    }
}

#[test]
fn bad_messages_get_errors_and_the_server_goes_on() {
    let mut client = Client::editing("fun main() {}\n");
    assert_eq!(client.request("textDocument/unheardOf", json!({})).unwrap_err().code, -32601);
    assert_eq!(
        client.request("textDocument/hover", json!({ "position": "here" })).unwrap_err().code,
        -32602
    );
    client.notify("textDocument/didChange", json!(7));
    let far = json!({ "line": 4_000_000_000u32, "character": 4_000_000_000u32 });
    for name in ["main.rid", "never opened.rid"] {
        let params = json!({ "textDocument": { "uri": client.uri(name) }, "position": far });
        assert_eq!(client.request("textDocument/definition", params).unwrap(), Value::Null);
    }
    client.set_text("main.rid", &format!("fun main() {{ {} }}", "(".repeat(50_000)));
    assert!(!client.diagnostics_when("main.rid", |found| !found.is_empty()).is_empty());
    client.finish();
}

#[test]
fn a_slow_request_blocks_no_other_and_can_be_cancelled() {
    let callers: String = (0..3000)
        .map(|n| format!("fun caller{n}() {{ println!(\"{{}}\", target()); }}\n"))
        .collect();
    let mut client = Client::editing(&format!("fun target() -> u8 {{ 1 }}\n{callers}"));
    let mut params = client.at("main.rid", "tar|get");
    params["context"] = json!({ "includeDeclaration": true });
    let slow = client.send("textDocument/references", params);
    let declared = client.ask("definition", "main.rid", "\", tar|get");
    assert_eq!(declared["range"]["start"]["line"], 0);
    client.notify("$/cancelRequest", json!({ "id": slow }));
    match client.response(slow) {
        Ok(found) => assert_eq!(list(&found).len(), 3001),
        Err(error) => assert_eq!(error.code, -32800),
    }
    client.finish();
}

#[test]
fn a_chain_of_types_past_the_limit_gets_its_error_and_no_answers() {
    let chain: String = (0..2100).map(|n| format!("struct S{n}(S{});\n", n + 1)).collect();
    let mut client = Client::editing(&format!("{chain}struct S2100;\nfun f(_: S0) {{}}\n"));
    assert_eq!(client.ask("hover", "main.rid", "fun |f"), Value::Null);
    client.expect_codes("main.rid", &["E0040"]);
    client.replace("main.rid", "S1000(S1001)", "S1000(u8)");
    assert_ne!(client.ask("hover", "main.rid", "fun |f"), Value::Null);
}
