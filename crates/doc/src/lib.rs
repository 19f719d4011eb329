//! HTML documentation: a page for each module, with the summaries that the compiler inferred.
//!
//! Invariants:
//! - Text from the source stays text: HTML in a doc comment is escaped, and no link runs a script.
//! - Every link is relative, so the pages work from a directory with no server.
//! - Nothing here touches the file system.

mod code;
mod markdown;
mod page;
mod sitemap;

use riddle_base::{Db, Package, par_map};
use riddle_borrow::{Options, analyze};

use page::Page;
use sitemap::Sitemap;

/// One file of the documentation.
pub struct Output {
    /// Relative, with `/` between its parts.
    pub path: String,
    pub text: String,
}

/// Documents `packages`. `index.html` leads to the first. A program shows its private items too.
pub fn document(db: &dyn Db, packages: &[Package]) -> Vec<Output> {
    let analysis = analyze(db, packages, Options { gc: true });
    let sitemap = Sitemap::new(db, packages);
    let pages =
        par_map(db, &sitemap.modules, |db, module| Page::render(db, &sitemap, &analysis, module));
    let (mut outputs, entries): (Vec<_>, Vec<_>) = pages.into_iter().unzip();
    let index = serde_json::json!(entries.concat());
    let start =
        sitemap.modules.first().map_or(String::new(), |module| page::redirect(&module.file));
    let fixed = [
        ("index.html", start),
        ("search-index.js", format!("window.searchIndex = {index};\n")),
        ("search.js", include_str!("../assets/search.js").to_owned()),
        ("style.css", include_str!("../assets/style.css").to_owned()),
    ];
    outputs.extend(fixed.map(|(path, text)| Output { path: path.to_owned(), text }));
    outputs
}

/// Writes `text` so that it is safe between tags and in a quoted attribute.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    pulldown_cmark_escape::escape_html(&mut escaped, text).expect("a string takes any text");
    escaped
}
