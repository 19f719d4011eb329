//! Starts checks, and tells the client what they find.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use lsp_server::{Notification, Request};
use lsp_types::{Diagnostic, PublishDiagnosticsParams, Url};
use rustc_hash::FxHashSet;

use super::notifications::LOST_EDIT;
use super::{Event, Server};
use crate::check::{Finding, Findings};
use crate::snapshot::{Failure, guard};

impl Server {
    pub(super) fn start_checks(&mut self) {
        for index in 0..self.roots.len() {
            let root = &self.roots[index];
            if root.checking == Some(root.revision) {
                continue;
            }
            let (snapshot, events) = (self.snapshot(root), self.events.0.clone());
            let (revision, focus, home, problems) =
                (root.revision, root.focus, root.path.clone(), root.problems.clone());
            self.roots[index].checking = Some(revision);
            self.pool.spawn(move || {
                let outcome = guard(|| {
                    let early = focus.map(|file| (file, snapshot.check_file(file)));
                    // Without errors it proves nothing, since borrow errors come later.
                    if let Some((file, findings)) =
                        early.filter(|(_, found)| found.iter().any(Finding::is_error))
                    {
                        drop(events.send(Event::Early {
                            revision,
                            path: file.path(snapshot.db()).to_owned(),
                            findings,
                        }));
                    }
                    snapshot.check(&home, &problems)
                });
                drop(snapshot);
                drop(events.send(Event::Checked { revision, outcome }));
            });
        }
    }

    pub(super) fn found_early(&mut self, revision: u64, path: PathBuf, findings: Vec<Finding>) {
        if self.roots.iter().any(|root| root.revision == revision) {
            self.publish_file(
                &path,
                findings.into_iter().map(|finding| finding.diagnostic).collect(),
            );
        }
    }

    pub(super) fn checked(&mut self, revision: u64, outcome: Result<Findings, Failure>) {
        let Some(root) = self.roots.iter_mut().find(|root| root.revision == revision) else {
            return;
        };
        root.findings = Arc::new(outcome.unwrap_or_else(|failure| {
            let message = match failure {
                Failure::Panicked(message) => message,
                Failure::Cancelled => "internal compiler error".to_owned(),
            };
            let path = root.focus.map_or(&*root.path, |file| file.path(&root.db));
            let mut findings = Findings::clone(&root.findings);
            findings.insert(
                path.to_owned(),
                vec![Finding::general(format!("checking failed: {message}"))],
            );
            findings
        }));
        root.checked = Some(revision);
        self.publish();
        if self.client.refreshes_hints {
            // An edit in one file can promote a value in another.
            self.send(Request::new(
                format!("refresh-{revision}").into(),
                "workspace/inlayHint/refresh".to_owned(),
                (),
            ));
        }
        self.watch();
    }

    /// Sends the diagnostics of each file whose roots have all been checked, where they are news.
    pub(super) fn publish(&mut self) {
        let found = self.roots.iter().flat_map(|root| root.findings.keys());
        let mut paths: FxHashSet<_> = found.chain(self.published.keys()).cloned().collect();
        paths.extend(self.buffers.read().keys().cloned());
        let unchecked = self.roots.iter().filter(|root| root.checked != Some(root.revision));
        let (mut is_first_check, mut stale) = (false, FxHashSet::default());
        for root in unchecked {
            is_first_check |= root.checked.is_none();
            stale.extend(root.db.files().into_iter().map(|file| file.path(&root.db).to_owned()));
        }
        for path in paths {
            let mut diagnostics: Vec<Diagnostic> = Vec::new();
            if self.buffers.read().get(&path).is_some_and(|buffer| buffer.is_lost) {
                diagnostics.push(Finding::general(LOST_EDIT.to_owned()).diagnostic);
            } else if is_first_check || stale.contains(&path) {
                continue;
            } else if let Some(found) = self.roots.iter().find_map(|root| root.findings.get(&path))
            {
                diagnostics.extend(found.iter().map(|finding| finding.diagnostic.clone()));
            }
            self.publish_file(&path, diagnostics);
        }
    }

    fn publish_file(&mut self, path: &Path, diagnostics: Vec<Diagnostic>) {
        let open = self.buffers.read().get(path).map(|buffer| (buffer.url.clone(), buffer.version));
        let news = (open.as_ref().map(|(_, version)| *version), diagnostics);
        if self.published.get(path) != Some(&news)
            && let Some(url) = open.map(|(url, _)| url).or_else(|| Url::from_file_path(path).ok())
        {
            self.send_diagnostics(url, news.0, news.1.clone());
            self.published.insert(path.to_owned(), news);
        }
    }

    pub(super) fn send_diagnostics(
        &self,
        url: Url,
        version: Option<i32>,
        diagnostics: Vec<Diagnostic>,
    ) {
        let params = PublishDiagnosticsParams::new(url, diagnostics, version);
        self.send(Notification::new("textDocument/publishDiagnostics".to_owned(), params));
    }
}
