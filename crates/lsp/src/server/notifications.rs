//! What the client tells the server.

use lsp_server::Notification;
use lsp_types::*;
use serde_json::from_value;

use super::Server;
use crate::documents::{Buffer, read_as_shown};
use crate::paths::to_path;

pub(super) const LOST_EDIT: &str = "an edit to this file could not be applied, so the server no longer has its text; save it or open it again";

impl Server {
    pub(super) fn notification(&mut self, Notification { method, params }: Notification) {
        let handled = match method.as_str() {
            "textDocument/didOpen" => from_value(params).map(|params| self.opened(params)),
            "textDocument/didChange" => from_value(params).map(|params| self.edited(params)),
            "textDocument/didSave" => from_value(params).map(|params| self.saved(params)),
            "textDocument/didClose" => from_value(params).map(|params| self.closed(params)),
            "workspace/didChangeWatchedFiles" => {
                from_value(params).map(|params: DidChangeWatchedFilesParams| {
                    let paths: Vec<_> =
                        params.changes.iter().map(|change| to_path(&change.uri)).collect();
                    self.changed_on_disk(
                        &paths,
                        params.changes.iter().any(|change| change.typ != FileChangeType::CHANGED),
                    );
                })
            }
            "workspace/didChangeWorkspaceFolders" => {
                from_value(params).map(|params| self.folders_changed(params))
            }
            "$/cancelRequest" => from_value(params["id"].clone()).map(|id| self.cancel(id)),
            _ => Ok(()),
        };
        if let Err(error) = handled {
            self.show_error(format!("cannot read `{method}`: {error}"));
        }
    }

    fn opened(&mut self, params: DidOpenTextDocumentParams) {
        let TextDocumentItem { uri: url, version, text, .. } = params.text_document;
        let path = to_path(&url);
        self.buffers.write().insert(path.clone(), Buffer { url, version, text, is_lost: false });
        self.reload(&[path], false);
        self.arrange_roots();
        self.publish();
    }

    fn edited(&mut self, params: DidChangeTextDocumentParams) {
        let path = to_path(&params.text_document.uri);
        let states = self.buffers.write().get_mut(&path).map(|buffer| {
            let was_lost = buffer.is_lost;
            buffer.version = params.text_document.version;
            params
                .content_changes
                .into_iter()
                .for_each(|change| buffer.apply(change, self.client.encoding));
            (was_lost, buffer.is_lost)
        });
        match states {
            None => {
                return self
                    .show_error(format!("`{}` was edited, but it is not open", path.display()));
            }
            Some((false, true)) => self.show_error(format!("{}: {LOST_EDIT}", path.display())),
            Some(_) => {}
        }
        self.reload(&[path], false);
        self.publish();
    }

    fn saved(&mut self, params: DidSaveTextDocumentParams) {
        let path = to_path(&params.text_document.uri);
        if let Some(buffer) = self.buffers.write().get_mut(&path).filter(|buffer| buffer.is_lost)
            && let Some(text) = params.text.or_else(|| read_as_shown(&path).ok().map(Into::into))
        {
            (buffer.text, buffer.is_lost) = (text, false);
        }
        self.reload(&[path], false);
        self.arrange_roots();
        self.publish();
    }

    fn closed(&mut self, params: DidCloseTextDocumentParams) {
        let path = to_path(&params.text_document.uri);
        if self.published.remove(&path).is_some() {
            self.send_diagnostics(params.text_document.uri, None, Vec::new());
        }
        self.buffers.write().remove(&path);
        self.reload(&[path], false);
        self.arrange_roots();
        self.publish();
    }

    fn folders_changed(
        &mut self,
        DidChangeWorkspaceFoldersParams { event }: DidChangeWorkspaceFoldersParams,
    ) {
        self.folders
            .retain(|path| event.removed.iter().all(|folder| to_path(&folder.uri) != *path));
        self.folders.extend(event.added.iter().map(|folder| to_path(&folder.uri)));
        self.arrange_roots();
        self.publish();
    }
}
