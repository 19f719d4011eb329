//! What the client can do, and what the server says that it can.

use std::path::PathBuf;

use line_index::WideEncoding;
use lsp_types::Url;
use serde_json::{Value, json};

use crate::position::Encoding;
use crate::requests::{TOKEN_MODIFIERS, TOKEN_TYPES};

#[derive(Clone, Debug)]
pub struct Client {
    pub encoding: Encoding,
    pub folders: Vec<PathBuf>,
    pub has_snippets: bool,
    pub has_nested_symbols: bool,
    pub refreshes_hints: bool,
    pub renames_files: bool,
}

impl Client {
    pub fn new(params: &Value) -> Self {
        let capability = |path: &str| params.pointer(&format!("/capabilities/{path}"));
        let has = |path| capability(path) == Some(&Value::Bool(true));
        let offered = capability("general/positionEncodings").and_then(Value::as_array);
        let encoding = offered.into_iter().flatten().find_map(|name| match name.as_str()? {
            "utf-8" => Some(None),
            "utf-16" => Some(Some(WideEncoding::Utf16)),
            "utf-32" => Some(Some(WideEncoding::Utf32)),
            _ => None,
        });
        let uris: Vec<_> = match params["workspaceFolders"].as_array() {
            Some(folders) => folders.iter().map(|folder| &folder["uri"]).collect(),
            None => vec![&params["rootUri"]],
        };
        let urls = uris.into_iter().filter_map(|uri| Url::parse(uri.as_str()?).ok());
        Self {
            encoding: encoding.unwrap_or(Some(WideEncoding::Utf16)),
            folders: urls.map(|url| crate::paths::to_path(&url)).collect(),
            has_snippets: has("textDocument/completion/completionItem/snippetSupport"),
            has_nested_symbols: has(
                "textDocument/documentSymbol/hierarchicalDocumentSymbolSupport",
            ),
            refreshes_hints: has("workspace/inlayHint/refreshSupport"),
            renames_files: capability("workspace/workspaceEdit/resourceOperations")
                .and_then(Value::as_array)
                .is_some_and(|operations| operations.contains(&json!("rename"))),
        }
    }
}

pub fn initialize_result(client: &Client) -> Value {
    let encoding = match client.encoding {
        None => "utf-8",
        Some(WideEncoding::Utf32) => "utf-32",
        Some(_) => "utf-16",
    };
    json!({
        "serverInfo": { "name": "riddle-lsp", "version": env!("CARGO_PKG_VERSION") },
        "capabilities": {
            "positionEncoding": encoding,
            "textDocumentSync": { "openClose": true, "change": 2, "save": { "includeText": false } },
            "hoverProvider": true,
            "definitionProvider": true,
            "implementationProvider": true,
            "referencesProvider": true,
            "documentHighlightProvider": true,
            "renameProvider": { "prepareProvider": true },
            "completionProvider": { "triggerCharacters": [".", ":"] },
            "signatureHelpProvider": { "triggerCharacters": ["(", ","] },
            "documentSymbolProvider": true,
            "workspaceSymbolProvider": true,
            "codeActionProvider": { "codeActionKinds": ["quickfix"] },
            "documentFormattingProvider": true,
            "inlayHintProvider": true,
            "semanticTokensProvider": {
                "legend": { "tokenTypes": TOKEN_TYPES, "tokenModifiers": TOKEN_MODIFIERS },
                "full": true,
                "range": true,
            },
            "workspace": { "workspaceFolders": { "supported": true, "changeNotifications": true } },
        },
    })
}
