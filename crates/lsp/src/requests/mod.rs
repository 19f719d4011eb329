//! The handler of each request: the protocol's types in, `riddle-ide`, the protocol's types out.

mod editing;
mod navigation;
mod presentation;

use lsp_server::{ErrorCode, RequestId, Response};
use lsp_types::TextDocumentPositionParams;
pub use presentation::{TOKEN_MODIFIERS, TOKEN_TYPES};
use riddle_ide::Document;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::position::Positions;
use crate::snapshot::{Failure, Snapshot, guard};

type Answer = Result<Value, (ErrorCode, String)>;
pub type Handler = fn(&Snapshot, Value) -> Answer;

/// Why a request is refused, in words for the user.
type Refusal = String;

pub fn handler(method: &str) -> Option<Handler> {
    macro_rules! handlers {
        ($($method:literal => $handler:expr,)*) => {
            match method {
                $($method => Some(|snapshot, params| call(params, |params| $handler(snapshot, params).into_outcome())),)*
                _ => None,
            }
        };
    }
    handlers! {
        "textDocument/hover" => presentation::hover,
        "textDocument/inlayHint" => presentation::inlay_hints,
        "textDocument/semanticTokens/full" => presentation::all_tokens,
        "textDocument/semanticTokens/range" => presentation::tokens_in_range,
        "textDocument/signatureHelp" => presentation::signature_help,
        "textDocument/definition" => navigation::definition,
        "textDocument/implementation" => navigation::implementations,
        "textDocument/references" => navigation::references,
        "textDocument/documentHighlight" => navigation::document_highlights,
        "textDocument/documentSymbol" => navigation::document_symbols,
        "workspace/symbol" => navigation::workspace_symbols,
        "textDocument/completion" => editing::completion,
        "textDocument/prepareRename" => editing::prepare_rename,
        "textDocument/rename" => editing::rename,
        "textDocument/codeAction" => editing::code_actions,
        "textDocument/formatting" => editing::formatting,
    }
}

/// What a handler may return.
trait Outcome {
    fn into_outcome(self) -> Result<Option<impl Serialize>, Refusal>;
}

impl<T: Serialize> Outcome for Option<T> {
    fn into_outcome(self) -> Result<Option<impl Serialize>, Refusal> {
        Ok(self)
    }
}

impl<T: Serialize> Outcome for Result<T, Refusal> {
    fn into_outcome(self) -> Result<Option<impl Serialize>, Refusal> {
        self.map(Some)
    }
}

fn call<P: DeserializeOwned, R: Serialize>(
    params: Value,
    handler: impl FnOnce(P) -> Result<R, Refusal>,
) -> Answer {
    let params = serde_json::from_value(params)
        .map_err(|error| (ErrorCode::InvalidParams, error.to_string()))?;
    let result = handler(params).map_err(|why| (ErrorCode::RequestFailed, why))?;
    serde_json::to_value(result).map_err(|error| (ErrorCode::InternalError, error.to_string()))
}

/// Runs `handler` on each snapshot. There are several only for a search of the whole workspace,
/// whose lists are joined.
pub fn respond(
    id: RequestId,
    handler: Handler,
    snapshots: Vec<Snapshot>,
    params: Value,
) -> Response {
    let join = |all: Value, snapshot: Snapshot| {
        Ok(match (all, handler(&snapshot, params.clone())?) {
            (Value::Array(earlier), Value::Array(later)) => Value::Array([earlier, later].concat()),
            (_, answer) => answer,
        })
    };
    let (code, message) = match guard(|| snapshots.into_iter().try_fold(Value::Null, join)) {
        Ok(Ok(result)) => return Response { id, result: Some(result), error: None },
        Ok(Err(error)) => error,
        Err(Failure::Cancelled) => (ErrorCode::ContentModified, "the text has changed".to_owned()),
        Err(Failure::Panicked(message)) => (ErrorCode::InternalError, message),
    };
    Response::new_err(id, code as i32, message)
}

impl Snapshot {
    fn open(
        &self,
        id: &lsp_types::TextDocumentIdentifier,
    ) -> Option<(Document<'_>, Positions<'_>)> {
        let file = self.file(&id.uri);
        Some((self.document(file)?, self.positions(file)))
    }

    fn cursor(
        &self,
        at: &TextDocumentPositionParams,
    ) -> Option<(Document<'_>, Positions<'_>, u32)> {
        let (document, positions) = self.open(&at.text_document)?;
        Some((document, positions, positions.nearest_offset(at.position)))
    }
}

fn markdown(value: String) -> lsp_types::MarkupContent {
    lsp_types::MarkupContent { kind: lsp_types::MarkupKind::Markdown, value }
}
