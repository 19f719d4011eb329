//! A small client that drives the real server over its standard streams.

use std::collections::HashMap;
use std::fs;
use std::io::BufReader;
use std::path::PathBuf;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use lsp_server::{Message, Notification, Request, Response, ResponseError};
use serde_json::{Value, json};

/// Only a guard against a server that never answers.
const PATIENCE: Duration = Duration::from_secs(120);

pub const MANIFEST: (&str, &str) = ("Clue.toml", "[package]\nname = \"app\"\n");

pub struct Client {
    pub root: PathBuf,
    pub capabilities: Value,
    /// The texts of `window/showMessage`.
    pub shown: Vec<String>,
    /// The parameters of every `publishDiagnostics` so far.
    pub published: Vec<Value>,
    texts: HashMap<String, (i64, String)>,
    responses: Vec<Response>,
    server: Child,
    input: ChildStdin,
    output: Receiver<Message>,
    last_id: i32,
    _directory: tempfile::TempDir,
}

/// Writes `files` into a new directory whose name has a space and an accent.
pub fn project(files: &[(&str, &str)]) -> (tempfile::TempDir, PathBuf) {
    let directory = tempfile::tempdir().unwrap();
    let root = directory.path().canonicalize().unwrap().join("mon café");
    fs::create_dir_all(&root).unwrap();
    for (name, text) in files {
        fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
        fs::write(root.join(name), text).unwrap();
    }
    (directory, root)
}

impl Client {
    pub fn start(files: &[(&str, &str)]) -> Self {
        let symbols = json!({ "hierarchicalDocumentSymbolSupport": true });
        Self::with_capabilities(files, json!({ "textDocument": { "documentSymbol": symbols } }))
    }

    /// A client with the loose file `main.rid` open.
    pub fn editing(text: &str) -> Self {
        let mut client = Self::start(&[("main.rid", text)]);
        client.open("main.rid");
        client
    }

    pub fn with_capabilities(files: &[(&str, &str)], capabilities: Value) -> Self {
        let (directory, root) = project(files);
        let mut command = Command::new(env!("CARGO_BIN_EXE_riddle-lsp"));
        command
            .env("CLUE_HOME", directory.path().join("home"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let mut server = command.spawn().unwrap();
        let (input, mut stream) =
            (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()));
        let (sender, output) = channel();
        std::thread::spawn(move || {
            while Message::read(&mut stream)
                .ok()
                .flatten()
                .is_some_and(|message| sender.send(message).is_ok())
            {}
        });
        let mut client = Self {
            root,
            capabilities: Value::Null,
            shown: Vec::new(),
            published: Vec::new(),
            texts: HashMap::new(),
            responses: Vec::new(),
            server,
            input,
            output,
            last_id: 0,
            _directory: directory,
        };
        let params = json!({ "rootUri": client.uri(""), "capabilities": capabilities });
        client.capabilities = client.request("initialize", params).unwrap()["capabilities"].take();
        client.notify("initialized", json!({}));
        client
    }

    pub fn uri(&self, name: &str) -> String {
        url::Url::parse(name)
            .or_else(|_| url::Url::from_file_path(self.root.join(name)))
            .unwrap()
            .into()
    }

    pub fn text(&self, name: &str) -> String {
        let on_disk = || {
            fs::read_to_string(url::Url::parse(&self.uri(name)).unwrap().to_file_path().unwrap())
                .unwrap()
        };
        self.texts.get(&self.uri(name)).map_or_else(on_disk, |(_, text)| text.clone())
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        Message::from(Notification::new(method.into(), params)).write(&mut self.input).unwrap();
    }

    pub fn send(&mut self, method: &str, params: Value) -> i32 {
        self.last_id += 1;
        Message::from(Request::new(self.last_id.into(), method.into(), params))
            .write(&mut self.input)
            .unwrap();
        self.last_id
    }

    fn receive(&mut self) {
        match self
            .output
            .recv_timeout(PATIENCE)
            .unwrap_or_else(|_| panic!("no message after {:#?}", self.published.last()))
        {
            Message::Response(response) => self.responses.push(response),
            Message::Notification(note) if note.method == "window/showMessage" => {
                self.shown.push(note.params["message"].to_string())
            }
            Message::Notification(note) => self.published.push(note.params),
            Message::Request(_) => {}
        }
    }

    pub fn response(&mut self, id: i32) -> Result<Value, ResponseError> {
        loop {
            if let Some(index) = self.responses.iter().position(|response| response.id == id.into())
            {
                let response = self.responses.swap_remove(index);
                return response.error.map_or(Ok(response.result.unwrap_or_default()), Err);
            }
            self.receive();
        }
    }

    pub fn request(&mut self, method: &str, params: Value) -> Result<Value, ResponseError> {
        let id = self.send(method, params);
        self.response(id)
    }

    /// Shuts the server down, and checks that no request was answered twice.
    pub fn finish(mut self) {
        self.request("shutdown", Value::Null).unwrap();
        self.notify("exit", Value::Null);
        assert!(self.server.wait().unwrap().success());
        assert!(self.responses.is_empty(), "{:?}", self.responses);
    }

    pub fn open(&mut self, name: &str) {
        self.open_with(name, &self.text(name));
    }

    pub fn open_with(&mut self, name: &str, text: &str) {
        self.texts.insert(self.uri(name), (0, text.to_owned()));
        let document =
            json!({ "uri": self.uri(name), "languageId": "riddle", "version": 0, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    /// Sends `change`, after which the client holds `text`.
    pub fn change(&mut self, name: &str, change: Value, text: String) {
        let uri = self.uri(name);
        let version = self.texts[&uri].0 + 1;
        self.texts.insert(uri.clone(), (version, text));
        self.notify("textDocument/didChange", json!({ "textDocument": { "uri": uri, "version": version }, "contentChanges": [change] }));
    }

    pub fn set_text(&mut self, name: &str, text: &str) {
        self.change(name, json!({ "text": text }), text.to_owned());
    }

    /// Replaces the first `old` by an incremental edit.
    pub fn replace(&mut self, name: &str, old: &str, new: &str) {
        let text = self.text(name);
        let start = text.find(old).unwrap();
        let range = json!({ "start": self.position(&text, start), "end": self.position(&text, start + old.len()) });
        self.change(name, json!({ "range": range, "text": new }), text.replacen(old, new, 1));
    }

    /// The latest diagnostics of a file's current version, once `is_ready` accepts them.
    pub fn diagnostics_when(
        &mut self,
        name: &str,
        is_ready: impl Fn(&[Value]) -> bool,
    ) -> Vec<Value> {
        let (uri, version) =
            (self.uri(name), self.texts.get(&self.uri(name)).map(|(version, _)| *version));
        loop {
            let latest = self
                .published
                .iter()
                .rfind(|each| each["uri"] == uri && each["version"].as_i64() == version);
            match latest.map(|latest| list(&latest["diagnostics"])) {
                Some(found) if is_ready(&found) => return found,
                _ => self.receive(),
            }
        }
    }

    /// Waits until the file's diagnostics have exactly these codes.
    pub fn expect_codes(&mut self, name: &str, codes: &[&str]) -> Vec<Value> {
        self.diagnostics_when(name, |found| strings(found, "code") == codes)
    }

    fn units(&self, text: &str) -> usize {
        match self.capabilities["positionEncoding"].as_str().unwrap() {
            "utf-8" => text.len(),
            "utf-32" => text.chars().count(),
            _ => text.encode_utf16().count(),
        }
    }

    pub fn position(&self, text: &str, offset: usize) -> Value {
        let before = &text[..offset];
        json!({ "line": before.matches('\n').count(), "character": self.units(before.rsplit('\n').next().unwrap()) })
    }

    pub fn offset(&self, text: &str, position: &Value) -> usize {
        let mut offsets = text.char_indices().map(|(offset, _)| offset).chain([text.len()]);
        let start = text
            .split_inclusive('\n')
            .take(position["line"].as_u64().unwrap() as usize)
            .map(str::len)
            .sum();
        offsets
            .find(|&offset| {
                offset >= start && position["character"] == self.units(&text[start..offset])
            })
            .unwrap()
    }

    /// The text that `range` covers in a file, which may be given by its URI.
    pub fn covered(&self, name: &str, range: &Value) -> String {
        let text = self.text(name);
        text[self.offset(&text, &range["start"])..self.offset(&text, &range["end"])].to_owned()
    }

    /// The parameters for the place in the file that the `|` of `marked` shows.
    pub fn at(&self, name: &str, marked: &str) -> Value {
        let text = self.text(name);
        let offset = text.find(&marked.replace('|', "")).unwrap_or_else(|| panic!("no `{marked}`"))
            + marked.find('|').unwrap();
        let position = self.position(&text, offset);
        json!({ "textDocument": { "uri": self.uri(name) }, "position": position, "range": { "start": position, "end": position } })
    }

    pub fn ask(&mut self, method: &str, name: &str, marked: &str) -> Value {
        self.ask_with(method, name, marked, json!({})).unwrap()
    }

    pub fn ask_with(
        &mut self,
        method: &str,
        name: &str,
        marked: &str,
        more: Value,
    ) -> Result<Value, ResponseError> {
        let mut params = self.at(name, marked);
        params.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        self.request(&format!("textDocument/{method}"), params)
    }

    /// The text of a file after `edits`.
    pub fn applied(&self, name: &str, edits: &Value) -> String {
        let mut text = self.text(name);
        let span =
            |edit: &Value| ["start", "end"].map(|end| self.offset(&text, &edit["range"][end]));
        let mut edits: Vec<_> = list(edits)
            .iter()
            .map(|edit| (span(edit), edit["newText"].as_str().unwrap().to_owned()))
            .collect();
        edits.sort();
        edits
            .into_iter()
            .rev()
            .for_each(|([start, end], new)| text.replace_range(start..end, &new));
        text
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        drop(self.server.kill());
        drop(self.server.wait());
    }
}

pub fn list(value: &Value) -> Vec<Value> {
    value.as_array().cloned().unwrap_or_default()
}

/// The text under `key` in each of `values`.
pub fn strings(values: &[Value], key: &str) -> Vec<String> {
    values.iter().map(|value| value[key].as_str().unwrap_or_default().to_owned()).collect()
}
