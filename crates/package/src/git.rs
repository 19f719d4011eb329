//! Fetches and checks out repositories, through the system's `git`.
//!
//! Under `git/` in the home directory, each URL has one bare repository, and each commit one
//! checkout, which appears in a single step and never changes.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use riddle_diagnostics::Diagnostic;
use xxhash_rust::xxh3::xxh3_64;

use crate::problem::{Problems, Result, failure, unloadable};
use crate::workspace::{home, normalize, relative};
use crate::{GitReference, GitSource};

/// Why `word` cannot be handed to git as a URL or the name of a revision.
pub(crate) fn word_fault(word: &str) -> Option<&'static str> {
    if word.is_empty() || word.starts_with('-') || word.contains(char::is_control) {
        return Some(
            "a git URL or revision cannot be empty, start with `-` or hold a control character",
        );
    }
    None
}

/// The directory that `url` names, if it is on this machine, as written.
pub(crate) fn local_path(url: &str) -> Option<&Path> {
    // Git takes `host:path` for SSH when no slash comes before the colon.
    let is_remote = url.split('/').next().is_some_and(|first| first.contains(':'));
    url.strip_prefix("file://").or((!is_remote).then_some(url)).map(Path::new)
}

pub(crate) fn is_commit(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

pub(crate) struct Repository {
    url: PathBuf,
    directory: PathBuf,
    /// Held so that two processes take turns.
    _lock: File,
}

impl Repository {
    /// `base` is the directory that a relative URL starts from.
    pub fn open(url: &str, base: &Path) -> Result<Repository> {
        if let Some(fault) = word_fault(url) {
            return Err(failure(fault).into());
        }
        let is_relative = local_path(url).is_some_and(Path::is_relative);
        let url = if is_relative { normalize(&base.join(url)) } else { PathBuf::from(url) };
        let name = url
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .replace(|c: char| !c.is_alphanumeric(), "_");
        let hash = xxh3_64(url.as_os_str().as_encoded_bytes());
        let directory = home()?.join("git").join(format!("{name:.40}-{hash:016x}"));
        let lock = || {
            fs::create_dir_all(&directory)?;
            let file = File::create(directory.join("lock"))?;
            file.lock().map(|()| file)
        };
        let _lock = lock().map_err(Problems::io("lock", &directory))?;
        Ok(Repository { url, directory, _lock })
    }

    fn git(&self) -> Command {
        let mut command = Command::new("git");
        // Set while a git hook runs, and meant for that repository.
        for variable in
            ["GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"]
        {
            command.env_remove(variable);
        }
        command
            .env("GIT_DIR", self.directory.join("db"))
            .current_dir(&self.directory)
            .stdin(Stdio::null());
        // A URL runs no command, and a checkout holds no link to a file outside it.
        for setting in
            ["protocol.ext.allow=never", "core.hooksPath=/dev/null", "core.symlinks=false"]
        {
            command.args(["-c", setting]);
        }
        command
    }

    fn run(&self, task: &str, command: &mut Command) -> Result<String, Box<Diagnostic>> {
        let failed = || unloadable(format!("cannot {task} `{}`", self.url.display()));
        let output = command
            .output()
            .map_err(|cause| failed().note(format!("cannot run `git`: {cause}")))?;
        if !output.status.success() {
            return Err(failed().note(String::from_utf8_lossy(&output.stderr).trim()).into());
        }
        Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }

    pub fn fetch(&self, reference: &GitReference) -> Result<(), Box<Diagnostic>> {
        self.run("fetch", self.git().args(["init", "--quiet", "--bare", "--template="]))?;
        let mut command = self.git();
        command
            .args(["fetch", "--quiet", "--force", "--prune", "--no-recurse-submodules", "--"])
            .arg(&self.url);
        command.args(["refs/heads/*:refs/heads/*", "refs/tags/*:refs/tags/*"]);
        match reference {
            GitReference::DefaultBranch => command.arg("HEAD:refs/default"),
            GitReference::Revision(name) if name.starts_with("refs/") => {
                command.arg(format!("{name}:{name}"))
            }
            _ => &mut command,
        };
        self.run("fetch", &mut command).map(drop)
    }

    /// The commit that `reference` named at the last fetch.
    pub fn commit(&self, reference: &GitReference) -> Option<String> {
        let name = match reference {
            GitReference::DefaultBranch => "refs/default".to_owned(),
            GitReference::Branch(name) => format!("refs/heads/{name}"),
            GitReference::Tag(name) => format!("refs/tags/{name}"),
            GitReference::Revision(name) => name.clone(),
        };
        let mut command = self.git();
        command.args([
            "rev-parse",
            "--quiet",
            "--verify",
            "--end-of-options",
            &format!("{name}^{{commit}}"),
        ]);
        self.run("read", &mut command).ok().filter(|commit| is_commit(commit))
    }

    pub fn has(&self, commit: &str) -> bool {
        self.directory.join(commit).is_dir()
            || self.commit(&GitReference::Revision(commit.to_owned())).is_some()
    }

    /// The directory that holds the files of `commit`.
    pub fn checkout(&self, commit: &str) -> Result<PathBuf> {
        let checkout = self.directory.join(commit);
        if !checkout.is_dir() {
            let scratch = tempfile::tempdir_in(&self.directory)
                .map_err(Problems::io("write to", &self.directory))?;
            let files = scratch.path().join("files");
            fs::create_dir(&files).map_err(Problems::io("create", &files))?;
            let mut command = self.git();
            command
                .env("GIT_WORK_TREE", &files)
                .env("GIT_INDEX_FILE", scratch.path().join("index"));
            self.run("check out", command.args(["read-tree", "--reset", "-u", commit]))
                .map_err(|error| *error)?;
            fs::rename(&files, &checkout).map_err(Problems::io("create", &checkout))?;
        }
        checkout.canonicalize().map_err(Problems::io("open", &checkout))
    }
}

impl GitSource {
    /// `URL?branch=main`
    pub fn describe(&self) -> String {
        format!("{}{}", self.url, self.query())
    }

    /// Makes a URL that is a relative path from directory `old` lead there from `new`.
    pub fn rebase(&mut self, old: &Path, new: &Path) {
        if let Some(path) = local_path(&self.url).filter(|path| path.is_relative()) {
            self.url = relative(new, &normalize(&old.join(path))).to_string_lossy().into_owned();
        }
    }

    fn query(&self) -> String {
        self.reference.setting().map(|(key, name)| format!("?{key}={name}")).unwrap_or_default()
    }

    /// How a lock file names it. An absolute path is hashed, so that none is written there.
    pub(crate) fn lock_key(&self) -> String {
        if local_path(&self.url).is_some_and(Path::is_absolute) {
            return format!("git+local-{:016x}{}", xxh3_64(self.url.as_bytes()), self.query());
        }
        format!("git+{}", self.describe())
    }
}
