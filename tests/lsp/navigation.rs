//! Definitions, references and symbols.

use serde_json::{Value, json};

use crate::client::{Client, MANIFEST, list, strings};

const LIBRARY: &str = "pub trait Shape {
    type Unit;
    fun area(&self) -> Self::Unit;
}
pub struct Square { pub edge: u32 }
impl Shape for Square {
    type Unit = u32;
    fun area(&self) -> u32 { self.edge * self.edge }
}
pub enum Turn { Left, Right }
";

const MAIN: &str = "use app::{Shape, Square as Tile, Turn};
mod extra;
fun measure<S: Shape<Unit = u32>>(shape: S) -> S::Unit { shape.area() }
fun main() {
    let tile = Tile { edge: 2 };
    let name = String::new();
    println!(\"{name} {}\", tile.area() + tile.edge);
    match Turn::Left { Left => {} Right => {} }
    measure(tile);
}
";

fn start() -> Client {
    let mut client = Client::start(&[
        MANIFEST,
        ("src/lib.rid", LIBRARY),
        ("src/main.rid", MAIN),
        ("src/extra.rid", "// extra\n"),
    ]);
    client.open("src/main.rid");
    client
}

/// The line that a location starts on.
fn line_of(client: &Client, location: &Value) -> String {
    let text = client.text(location["uri"].as_str().unwrap());
    text.lines()
        .nth(location["range"]["start"]["line"].as_u64().unwrap() as usize)
        .unwrap()
        .trim()
        .to_owned()
}

#[test]
fn definitions() {
    let mut client = start();
    for (marked, line) in [
        ("= Ti|le", "pub struct Square"),
        ("tile.ar|ea", "fun area(&self) -> u32"),
        ("shape.ar|ea", "fun area(&self) -> Self::Unit"),
        ("tile.edge|", "pub struct Square"),
        ("S::Un|it", "type Unit;"),
        ("Un|it = u32", "type Unit;"),
        ("{na|me}", "let name"),
        ("Ri|ght", "pub enum Turn"),
        ("shape: |S", "fun measure"),
        ("mod ex|tra", "// extra"),
        ("String::n|ew", "pub const fun new"),
    ] {
        let location = client.ask("definition", "src/main.rid", marked);
        assert!(
            !location.is_null() && line_of(&client, &location).starts_with(line),
            "{marked}: {location}"
        );
    }
    assert_eq!(client.ask("definition", "src/main.rid", "edge: |2"), Value::Null);
}

#[test]
fn a_file_of_std_can_be_navigated_too() {
    let mut client = start();
    let uri =
        client.ask("definition", "src/main.rid", "Str|ing")["uri"].as_str().unwrap().to_owned();
    client.open(&uri);
    client.expect_codes(&uri, &[]);
    let location = client.ask("definition", &uri, ": Vec|tor<u8>");
    assert!(line_of(&client, &location).starts_with("pub struct Vector"));
}

#[test]
fn references_cross_packages_and_join_a_trait_with_its_impls() {
    let mut client = start();
    for (with_declarations, count) in [(true, 4), (false, 2)] {
        let context = json!({ "context": { "includeDeclaration": with_declarations } });
        let found =
            list(&client.ask_with("references", "src/main.rid", "tile.ar|ea", context).unwrap());
        let names: Vec<_> = found
            .iter()
            .map(|each| client.covered(each["uri"].as_str().unwrap(), &each["range"]))
            .collect();
        assert_eq!(names, vec!["area"; count]);
    }
    assert_eq!(list(&client.ask("documentHighlight", "src/main.rid", "let ti|le")).len(), 4);
    let impls = client.ask("implementation", "src/main.rid", "S: Sh|ape");
    assert_eq!(line_of(&client, &impls[0]), "impl Shape for Square {");
}

#[test]
fn outlines_include_methods() {
    let mut client = start();
    client.open("src/lib.rid");
    let outline = list(&client.ask("documentSymbol", "src/lib.rid", "|pub"));
    assert_eq!(strings(&outline, "name"), ["Shape", "Square", "impl Shape for Square", "Turn"]);
    let children: Vec<_> =
        outline.iter().map(|each| strings(&list(&each["children"]), "name").join(" ")).collect();
    assert_eq!(children, ["Unit area", "edge", "Unit area", "Left Right"]);

    let mut plain = Client::with_capabilities(&[("lib.rid", LIBRARY)], json!({}));
    plain.open("lib.rid");
    let flat = list(&plain.ask("documentSymbol", "lib.rid", "|pub"));
    assert_eq!((&flat[2]["name"], &flat[2]["containerName"]), (&json!("area"), &json!("Shape")));
}

#[test]
fn workspace_symbols_match_loosely() {
    let found = list(&start().request("workspace/symbol", json!({ "query": "sqr" })).unwrap());
    assert_eq!(strings(&found, "name"), ["Square"]);
}
