//! `clue doc`, read as text and in a browser.

use std::process::Command;

use crate::sandbox::{Sandbox, manifest};

const LIBRARY: &str = r#"
//! Splits text. See [`Lexer`], and `Lexer::word`.
//! ```
//! # hidden_line();
//! ```

/// Walks over words. <script>alert(1)</script> [trap](javascript:alert(1))
#[derive(Clone)]
pub struct Lexer { pub rest: &str, hidden_field: i32 }

impl Lexer {
    /// The next word.
    pub fun word(&mut self) -> &str { self.rest }
    pub fun restart(&mut self, text: &str) { self.rest = text; }
    fun hidden_method(&self) -> i32 { self.hidden_field }
}

/// The shorter of two.
pub fun shorter(first: &str, second: &str, limit: &usize) -> Option<&str> {
    Some(if first.len() < *limit { first } else { second })
}

pub const LIMIT: usize = 80;

pub fun label(id: i32) -> &str {
    let text = format!("{id}");
    &text
}
"#;

fn documented() -> Sandbox {
    let sandbox = Sandbox::app("", &[("src/lib.rid", LIBRARY)]);
    sandbox.ok("clue doc");
    sandbox
}

#[test]
fn pages_show_summaries_and_links_and_keep_text_as_text() {
    let sandbox = documented();
    let page = sandbox.read(".clue/doc/app/index.html");
    for expected in [
        "the result borrows from <code>self.rest</code>",
        "<code>self.rest</code> keeps a borrow from <code>text</code>",
        "the result borrows from <code>first</code> and <code>second</code></p>",
        "promotes <code>text</code> to the heap",
        "<a href=\"../std/option/index.html#Option\">Option</a>",
        "<a href=\"../app/index.html#Lexer\"><code>Lexer</code></a>",
        "<a href=\"../app/index.html#Lexer.word\"><code>Lexer::word</code></a>",
        "LIMIT: usize = <span class=\"literal\">80</span></pre>",
        "&lt;script&gt;",
    ] {
        assert!(page.contains(expected), "no {expected:?} in:\n{page}");
    }
    for unwanted in ["hidden_", "<script>alert", "javascript:"] {
        assert!(!page.contains(unwanted), "{unwanted:?} in:\n{page}");
    }
    assert!(sandbox.read(".clue/doc/std/option/index.html").contains("id=\"Option.unwrap\""));
}

#[test]
fn kept_pages_of_std_fit_any_package() {
    let sandbox = documented();
    let first = sandbox.read(".clue/doc/std/option/index.html");
    sandbox.write(&[("Clue.toml", &manifest("other", ""))]);
    sandbox.ok("clue doc --document-private-items");
    let second = sandbox.read(".clue/doc/std/option/index.html");
    assert_eq!(second, first.replace("app/index.html\">app<", "other/index.html\">other<"));
    assert!(sandbox.read(".clue/doc/other/index.html").contains("hidden_method"));
    assert!(!sandbox.path(".clue/doc/app").exists());

    sandbox.write(&[("src/lib.rid", "pub fun f() -> u8 { \"\" }")]);
    sandbox.fails("clue doc").says("could not document `other`");
    assert_eq!(sandbox.read(".clue/doc/std/option/index.html"), second);
}

#[test]
fn search_works_in_a_browser() {
    if Command::new("chromium").arg("--version").output().is_err() {
        return eprintln!("skipped: `chromium` is not installed");
    }
    let sandbox = documented();
    let is_root = sandbox.ok("id -u").stdout.trim() == "0";
    let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
                 --disable-background-networking --disable-component-update --user-data-dir=profile";
    let page = sandbox.path(".clue/doc/app/index.html");
    let sandboxing = if is_root { "--no-sandbox" } else { "" };
    let line =
        format!("chromium {flags} {sandboxing} --dump-dom 'file://{}?q=push_back'", page.display());
    sandbox
        .ok(&line)
        .shows("#VecDeque.push_back\">std::collections::vec_deque::VecDeque::push_back</a>");
}
