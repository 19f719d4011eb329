//! What a request or a check sees: one database at one revision, and how to address the client.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use lsp_types::{Location, TextEdit, Url, WorkspaceEdit};
use riddle_base::{Database, Db, File};
use riddle_ide::{Document, Place, Program};

use crate::capabilities::Client;
use crate::check::Findings;
use crate::documents::Buffers;
use crate::position::Positions;

pub struct Snapshot {
    pub db: Database,
    pub programs: Arc<[Program]>,
    pub client: Arc<Client>,
    pub buffers: Buffers,
    /// Those of a finished check of this very revision.
    pub findings: Option<Arc<Findings>>,
}

/// Why a job did not finish.
pub enum Failure {
    Cancelled,
    Panicked(String),
}

pub fn guard<T>(job: impl FnOnce() -> T) -> Result<T, Failure> {
    catch_unwind(AssertUnwindSafe(job)).map_err(|payload| {
        if payload.is::<salsa::Cancelled>() {
            return Failure::Cancelled;
        }
        let text = payload
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(payload.downcast_ref::<&str>().copied());
        Failure::Panicked(format!("internal compiler error: {}", text.unwrap_or("no message")))
    })
}

impl Snapshot {
    pub fn db(&self) -> &dyn Db {
        &self.db
    }

    pub fn file(&self, url: &Url) -> File {
        self.db().file(&crate::paths::to_path(url))
    }

    pub fn document(&self, file: File) -> Option<Document<'_>> {
        Document::find(self.db(), &self.programs, file).filter(Document::is_within_limits)
    }

    pub fn positions(&self, file: File) -> Positions<'_> {
        let index = riddle_diagnostics::line_index(self.db(), file);
        Positions { text: file.text(self.db()), index, encoding: self.client.encoding }
    }

    pub fn url(&self, file: File) -> Option<Url> {
        let path = file.path(self.db());
        let open = self.buffers.read().get(path).map(|buffer| buffer.url.clone());
        open.or_else(|| crate::paths::to_url(path, file.text(self.db())))
    }

    pub fn location(&self, (file, range): Place) -> Option<Location> {
        Some(Location::new(self.url(file)?, self.positions(file).range(range)))
    }

    pub fn text_edit(&self, edit: riddle_ide::TextEdit) -> TextEdit {
        TextEdit::new(self.positions(edit.file).range(edit.range), edit.text)
    }

    pub fn workspace_edit(
        &self,
        edits: impl IntoIterator<Item = riddle_ide::TextEdit>,
    ) -> WorkspaceEdit {
        let mut changes = std::collections::HashMap::<_, Vec<_>>::new();
        for edit in edits {
            if let Some(url) = self.url(edit.file) {
                changes.entry(url).or_default().push(self.text_edit(edit));
            }
        }
        WorkspaceEdit::new(changes)
    }
}
