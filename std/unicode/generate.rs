//! Prints `tables.rid`, taking the Unicode data from the Rust toolchain that builds it:
//!
//! ```sh
//! rustc --edition 2024 generate.rs && ./generate | riddle fmt > tables.rid && rm generate
//! ```

fn main() {
    let (major, minor, update) = char::UNICODE_VERSION;
    println!(
        "//! Written by `generate.rs`; do not edit. The parent module describes the formats.\n"
    );
    println!("pub const VERSION: (u8, u8, u8) = ({major}, {minor}, {update});");
    set("ALPHABETIC", char::is_alphabetic);
    set("LOWERCASE", char::is_lowercase);
    set("UPPERCASE", char::is_uppercase);
    set("NUMERIC", char::is_numeric);
    set("PRINTABLE", |c| c.escape_debug().len() == 1);
    set("COMBINING", |c| c.escape_debug().len() > 1 && format!("a{c}").escape_debug().count() == 2);
    mapping("TO_LOWER", |c| c.to_lowercase().collect());
    mapping("TO_UPPER", |c| c.to_uppercase().collect());
}

fn beyond_ascii() -> impl Iterator<Item = char> {
    '\u{80}'..=char::MAX
}

fn set(name: &str, contains: fn(char) -> bool) {
    let mut edges = Vec::new();
    for c in beyond_ascii() {
        if contains(c) != (edges.len() % 2 == 1) {
            edges.push(format!("{:07X} ", c as u32));
        }
    }
    let lines: Vec<String> = edges.chunks(11).map(<[String]>::concat).collect();
    println!("\npub const {name}: &str = \"\\\n    {}\";", lines.join("\\\n    "));
}

fn mapping(name: &str, map: fn(char) -> Vec<char>) {
    let (mut runs, mut expansions) = (Vec::<(u32, u32, u32, i32)>::new(), Vec::new());
    for c in beyond_ascii() {
        let (code, mut mapped) = (c as u32, map(c));
        if mapped.len() > 1 {
            mapped.resize(3, '\0');
            let parts: Vec<_> = mapped.iter().map(|&part| format!("{:#X}", part as u32)).collect();
            expansions.push(format!("({code:#X}, [{}])", parts.join(", ")));
        } else if mapped[0] != c {
            let offset = mapped[0] as i32 - code as i32;
            match runs.last_mut() {
                Some((first, last, step, same))
                    if *same == offset
                        && (code - *last == *step || first == last && code - *last == 2) =>
                {
                    (*step, *last) = (code - *last, code);
                }
                _ => runs.push((code, code, 1, offset)),
            }
        }
    }
    let run = |(first, last, step, offset)| format!("({first:#X}, {last:#X}, {step}, {offset})");
    table(name, "super::Run", &runs.into_iter().map(run).collect::<Vec<_>>());
    table(&format!("{name}_EXPANDED"), "super::Expansion", &expansions);
}

fn table(name: &str, element: &str, entries: &[String]) {
    println!("\npub static {name}: [{element}; {}] = [", entries.len());
    let widest = entries.iter().map(String::len).max().unwrap_or(1);
    for line in entries.chunks(96 / (widest + 2)) {
        println!("    {},", line.join(", "));
    }
    println!("];");
}
