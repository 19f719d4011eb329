//! Joins pages into a site: the frame around each, the search index and the start page.

use serde::{Deserialize, Serialize};

use crate::{escape, link};

/// A file that every site has.
pub const SEARCH_INDEX: &str = "search-index.js";

/// What one module gives to the site. It does not depend on which other pages are there.
#[derive(Serialize, Deserialize)]
pub struct Page {
    pub(crate) file: String,
    pub(crate) title: String,
    pub(crate) is_package: bool,
    pub(crate) outline: String,
    pub(crate) heading: String,
    pub(crate) contents: String,
    /// Its elements of the search index, as JSON, each with a comma after it.
    pub(crate) search: String,
}

/// One file of the documentation.
pub struct Output {
    /// Relative, with `/` between its parts.
    pub path: String,
    pub text: String,
}

/// The way from `file` to the top of the documentation.
pub(crate) fn way_up(file: &str) -> String {
    "../".repeat(file.matches('/').count())
}

/// Every file of the site. `index.html` leads to the first page.
pub fn files(pages: &[Page]) -> Vec<Output> {
    let packages: Vec<_> = pages.iter().filter(|page| page.is_package).collect();
    let index: String = pages.iter().map(|page| page.search.as_str()).collect();
    let fixed = [
        ("index.html", pages.first().map(|page| redirect(&page.file)).unwrap_or_default()),
        (SEARCH_INDEX, format!("window.searchIndex = [{index}];\n")),
        ("search.js", include_str!("../assets/search.js").to_owned()),
        ("style.css", include_str!("../assets/style.css").to_owned()),
    ];
    let fixed = fixed.map(|(path, text)| Output { path: path.to_owned(), text });
    pages.iter().map(|page| frame(page, &packages)).chain(fixed).collect()
}

fn frame(page: &Page, packages: &[&Page]) -> Output {
    let up = way_up(&page.file);
    let packages = packages.iter().map(|root| link(&format!("{up}{}", root.file), &root.title));
    let text = format!(
        include_str!("../assets/page.html"),
        title = escape(&page.title),
        packages = packages.collect::<String>(),
        up = up,
        outline = page.outline,
        heading = page.heading,
        contents = page.contents,
    );
    Output { path: page.file.clone(), text }
}

fn redirect(file: &str) -> String {
    format!(
        "<!doctype html><meta charset=\"utf-8\"><meta http-equiv=\"refresh\" content=\"0; url={}\">\
         <title>Documentation</title>{}\n",
        escape(file),
        link(file, "Documentation"),
    )
}
