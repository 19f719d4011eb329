//! The long explanation of each error code, which is its section of the manual.

/// Each section starts with a line `## E0001: title`.
const PAGES: [&str; 4] = [
    include_str!("../../../docs/errors/types.md"),
    include_str!("../../../docs/errors/traits.md"),
    include_str!("../../../docs/errors/names.md"),
    include_str!("../../../docs/errors/ownership.md"),
];

/// The Markdown for `code`, which may be written `E0302`, `e0302` or `302`.
pub fn explain(code: &str) -> Option<&'static str> {
    let number = code.strip_prefix(['E', 'e']).unwrap_or(code).parse().ok()?;
    let heading = format!("{}:", crate::Code(number));
    let mut sections = PAGES.iter().flat_map(|page| page.split("\n## "));
    sections.find(|section| section.starts_with(&heading)).map(str::trim_end)
}
