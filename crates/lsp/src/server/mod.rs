//! The main loop, which alone changes state.

mod notifications;
mod publish;
mod roots;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender, select_biased, unbounded};
use lsp_server::{ErrorCode, Message, Notification, Request, RequestId, Response};
use lsp_types::{MessageType, ShowMessageParams};
use rustc_hash::FxHashMap;
use salsa::Database as _;

use crate::capabilities::Client;
use crate::check::{Finding, Findings};
use crate::documents::Buffers;
use crate::pool::Pool;
use crate::requests;
use crate::root::Root;
use crate::snapshot::{Failure, Snapshot, guard};
use crate::watcher::Watcher;

/// What the other threads tell the main one.
enum Event {
    /// With the latest revision at the time of the request.
    Answered(Response, u64),
    /// Errors in the edited file, ahead of the whole check.
    Early {
        revision: u64,
        path: PathBuf,
        findings: Vec<Finding>,
    },
    Checked {
        revision: u64,
        outcome: Result<Findings, Failure>,
    },
    Disk {
        paths: Vec<PathBuf>,
        moved: bool,
    },
}

/// A request that is being worked on.
struct Pending {
    request: Request,
    /// The file that it is about, and the version of its buffer.
    subject: Option<(PathBuf, Option<i32>)>,
    tokens: Vec<salsa::CancellationToken>,
}

pub struct Server {
    sender: Sender<Message>,
    client: Arc<Client>,
    folders: Vec<PathBuf>,
    buffers: Buffers,
    roots: Vec<Root>,
    /// The latest revision of any root; no two roots share one.
    revision: u64,
    /// The requests that have no response yet.
    pending: FxHashMap<RequestId, Pending>,
    /// What the client shows for each file, and the version that it was told with.
    published: FxHashMap<PathBuf, (Option<i32>, Vec<lsp_types::Diagnostic>)>,
    events: (Sender<Event>, Receiver<Event>),
    pool: Pool,
    watcher: Watcher,
    is_shut_down: bool,
}

impl Server {
    pub fn new(sender: Sender<Message>, client: Client) -> Self {
        let events = unbounded();
        let disk = events.0.clone();
        Self {
            sender,
            folders: client.folders.clone(),
            client: Arc::new(client),
            buffers: Buffers::default(),
            roots: Vec::new(),
            revision: 0,
            pending: FxHashMap::default(),
            published: FxHashMap::default(),
            events,
            pool: Pool::new(),
            watcher: Watcher::new(move |paths, moved| {
                drop(disk.send(Event::Disk { paths, moved }))
            }),
            is_shut_down: false,
        }
    }

    /// Serves until the client leaves, and returns whether it asked for a shutdown first.
    pub fn run(mut self, messages: &Receiver<Message>) -> bool {
        let events = self.events.1.clone();
        self.guarded(Self::arrange_roots);
        loop {
            if messages.is_empty() && events.is_empty() && !self.is_shut_down {
                self.start_checks();
            }
            select_biased! {
                recv(messages) -> message => match message {
                    Err(_) => break,
                    Ok(Message::Notification(notification)) if notification.method == "exit" => break,
                    Ok(Message::Notification(notification)) => self.guarded(|server| server.notification(notification)),
                    Ok(Message::Request(request)) => self.request(request),
                    Ok(Message::Response(_)) => {}
                },
                recv(events) -> event => event.into_iter().for_each(|event| self.guarded(|server| server.event(event))),
            }
        }
        // The process is about to end, and freeing the databases would only delay that.
        std::mem::forget(self.roots);
        self.is_shut_down
    }

    fn guarded(&mut self, step: impl FnOnce(&mut Self)) {
        if let Err(Failure::Panicked(message)) = guard(|| step(self)) {
            self.show_error(message);
        }
    }

    /// If the client has gone, the loop ends at its next message.
    fn send(&self, message: impl Into<Message>) {
        drop(self.sender.send(message.into()));
    }

    fn show_error(&self, message: String) {
        self.send(Notification::new(
            "window/showMessage".to_owned(),
            ShowMessageParams { typ: MessageType::ERROR, message },
        ));
    }

    fn snapshot(&self, root: &Root) -> Snapshot {
        let is_checked = root.checked == Some(root.revision);
        Snapshot {
            db: root.db.clone(),
            programs: root.programs.clone(),
            client: self.client.clone(),
            buffers: self.buffers.clone(),
            findings: is_checked.then(|| root.findings.clone()),
        }
    }

    fn request(&mut self, request: Request) {
        let Request { id, method, params } = request.clone();
        let refuse = |code: ErrorCode, message: &str| {
            Response::new_err(id.clone(), code as i32, message.to_owned())
        };
        if self.is_shut_down {
            return self.send(refuse(ErrorCode::InvalidRequest, "the server has been shut down"));
        }
        if method == "shutdown" {
            self.is_shut_down = true;
            return self.send(Response::new_ok(id, ()));
        }
        let Some(handler) = requests::handler(&method) else {
            return self
                .send(refuse(ErrorCode::MethodNotFound, &format!("unknown method `{method}`")));
        };
        let url =
            params["textDocument"]["uri"].as_str().and_then(|uri| lsp_types::Url::parse(uri).ok());
        let path = url.as_ref().map(crate::paths::to_path);
        if path
            .as_ref()
            .is_some_and(|path| self.buffers.read().get(path).is_some_and(|buffer| buffer.is_lost))
        {
            return self.send(refuse(ErrorCode::RequestFailed, notifications::LOST_EDIT));
        }
        let snapshots: Vec<_> =
            self.roots_for(path.as_deref()).map(|root| self.snapshot(root)).collect();
        let tokens = snapshots.iter().map(|each| each.db.cancellation_token()).collect();
        let subject = path.map(|path| (path.clone(), self.version(&path)));
        self.pending.insert(id.clone(), Pending { request, subject, tokens });
        let (events, revision) = (self.events.0.clone(), self.revision);
        self.pool.spawn(move || {
            let response = requests::respond(id, handler, snapshots, params);
            drop(events.send(Event::Answered(response, revision)));
        });
    }

    fn cancel(&mut self, id: RequestId) {
        if let Some(Pending { tokens, .. }) = self.pending.remove(&id) {
            tokens.iter().for_each(salsa::CancellationToken::cancel);
            self.send(Response::new_err(
                id,
                ErrorCode::RequestCanceled as i32,
                "cancelled".to_owned(),
            ));
        }
    }

    fn version(&self, path: &Path) -> Option<i32> {
        self.buffers.read().get(path).map(|buffer| buffer.version)
    }

    /// Sends a response, unless a change to another file cut the request short: then its positions
    /// still hold, and it is tried again.
    fn answered(&mut self, response: Response, revision: u64) {
        let Some(Pending { request, subject, .. }) = self.pending.remove(&response.id) else {
            return;
        };
        let was_cut_short = response
            .error
            .as_ref()
            .is_some_and(|error| error.code == ErrorCode::ContentModified as i32);
        let still_holds = subject.is_none_or(|(path, version)| self.version(&path) == version);
        if was_cut_short && still_holds && revision != self.revision {
            return self.request(request);
        }
        self.send(response);
    }

    fn event(&mut self, event: Event) {
        match event {
            Event::Answered(response, revision) => self.answered(response, revision),
            Event::Early { revision, path, findings } => self.found_early(revision, path, findings),
            Event::Checked { revision, outcome } => self.checked(revision, outcome),
            Event::Disk { paths, moved } => self.changed_on_disk(&paths, moved),
        }
    }
}
