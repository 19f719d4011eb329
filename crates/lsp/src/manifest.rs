//! Completes the keys of `Clue.toml`, from the list that `clue` checks them against.

use lsp_types::{CompletionItem, CompletionItemKind};
use riddle_package::KEYS;

/// The keys that fit after `before`, which is the text up to the cursor.
pub fn completions(before: &str) -> Vec<CompletionItem> {
    let line = before.rsplit('\n').next().unwrap_or_default().trim_start();
    let header =
        before.lines().map(str::trim).rfind(|line| line.starts_with('[')).unwrap_or_default();
    let header = header.trim_start_matches('[').split(']').next().unwrap_or_default().trim();
    let is_dependency =
        header.split('.').next().is_some_and(|table| table.ends_with("dependencies"));
    let table = match line {
        _ if line.starts_with('[') => "",
        _ if is_dependency && (line.contains('{') || header.contains('.')) => "dependency",
        _ if is_dependency || line.contains('=') => return Vec::new(),
        _ => header,
    };
    let keys = KEYS.iter().filter(|(name, _)| *name == table).flat_map(|(_, keys)| *keys);
    keys.map(|key| CompletionItem {
        label: (*key).to_owned(),
        kind: Some(CompletionItemKind::PROPERTY),
        ..CompletionItem::default()
    })
    .collect()
}
