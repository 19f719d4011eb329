//! HTML documentation: a page for each module, with the summaries that the compiler inferred.
//!
//! [`document`] makes the pages of some packages, and [`files`] joins any pages into a site.
//!
//! Invariants:
//! - Text from the source stays text: HTML in a doc comment is escaped, and no link runs a script.
//! - Every link is relative, so the pages work from a directory with no server.
//! - The pages of `std` depend on no other package, so they can be kept between runs.
//! - Nothing here touches the file system.

mod code;
mod examples;
mod markdown;
mod page;
mod site;
mod sitemap;

use riddle_base::{Db, Package, par_map};
use riddle_borrow::{Analysis, Options, analyze};

pub use examples::{Example, Expectation, examples};
pub use site::{Output, Page, SEARCH_INDEX, files};
use sitemap::Sitemap;

/// What to document.
pub struct Contents<'a> {
    pub packages: &'a [Package],
    /// The packages whose private items are shown too.
    pub private: &'a [Package],
    /// Whether the site will have the pages of [`document_std`] to link to.
    pub has_std: bool,
}

/// The pages of packages that `analysis` covers.
pub fn document(db: &dyn Db, analysis: &Analysis<'_>, contents: &Contents<'_>) -> Vec<Page> {
    let sitemap = Sitemap::new(db, contents);
    par_map(db, sitemap.documented(), |db, module| page::render(db, &sitemap, analysis, module))
}

pub fn document_std(db: &dyn Db) -> Vec<Page> {
    let packages = &[db.package_of(riddle_hir::std_root())];
    let analysis = analyze(db, packages, Options { gc: true });
    document(db, &analysis, &Contents { packages, private: &[], has_std: false })
}

/// Writes `text` so that it is safe between tags and in a quoted attribute.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    push_escaped(&mut escaped, text);
    escaped
}

fn push_escaped(html: &mut String, text: &str) {
    pulldown_cmark_escape::escape_html(html, text).expect("a string takes any text");
}

fn link(address: &str, text: &str) -> String {
    format!("<a href=\"{}\">{}</a>", escape(address), escape(text))
}
