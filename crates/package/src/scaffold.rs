//! Makes the files of a new package or workspace. No existing file loses anything.

use std::fs::{self, File, OpenOptions};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use riddle_base::Db;
use riddle_syntax::TokenKind;

use crate::manifest::name_fault;
use crate::problem::{Problems, Result, failure};
use crate::workspace::{member_directories, normalize, relative};
use crate::{BUILD_DIRECTORY, MANIFEST_NAME, Manifest, edit};

const PROGRAM: &str = "\
fun main() {
    println!(\"Hello, world!\");
}
";

const LIBRARY: &str = "\
/// The sum of two numbers.
pub fun add(left: u64, right: u64) -> u64 {
    left + right
}

#[cfg(test)]
mod tests {
    #[test]
    fun adds() {
        assert_eq!(add(2, 2), 4);
    }
}
";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Template {
    Program,
    Library,
    Workspace,
}

pub struct Created {
    pub name: String,
    /// The workspace that it has become a member of.
    pub joined: Option<PathBuf>,
}

/// Fills `path`, which may exist but holds no manifest. With `git`, it becomes a repository unless
/// it lies in one.
pub fn create(
    db: &dyn Db,
    path: &Path,
    name: Option<&str>,
    template: Template,
    git: bool,
) -> Result<Created> {
    let directory = path
        .canonicalize()
        .or_else(|_| std::path::absolute(path))
        .map_err(Problems::io("find", path))?;
    let directory = normalize(&directory);
    let name = name
        .map_or_else(|| directory.file_name().unwrap_or_default().to_string_lossy(), Into::into);
    let fault = name_fault(&name).or_else(|| {
        matches!(&*name, "std" | "examples").then(|| format!("`{name}` is taken by the toolchain"))
    });
    let is_unspeakable =
        name.starts_with(|c: char| c.is_ascii_digit()) || TokenKind::keyword(&name).is_some();
    let fault = fault.or_else(|| {
        (template == Template::Library && is_unspeakable)
            .then(|| format!("code could not name a library `{name}`"))
    });
    if let Some(fault) = fault.filter(|_| template != Template::Workspace) {
        return Err(failure(fault).help("choose the package's name with `--name`").into());
    }
    if directory.join(MANIFEST_NAME).symlink_metadata().is_ok() {
        return Err(failure(format!("`{}` already has a `{MANIFEST_NAME}`", path.display())).into());
    }
    let package = format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\n\n[dependencies]\n");
    let files: &[(&str, &str)] = match template {
        Template::Program => &[("src/main.rid", PROGRAM), (MANIFEST_NAME, &package)],
        Template::Library => &[("src/lib.rid", LIBRARY), (MANIFEST_NAME, &package)],
        Template::Workspace => &[(MANIFEST_NAME, "[workspace]\ncrates = []\n")],
    };
    files.iter().try_for_each(|(file, text)| create_if_absent(&directory.join(file), text))?;
    let directory = directory.canonicalize().map_err(Problems::io("open", &directory))?;
    let joined =
        if template == Template::Workspace { None } else { join_workspace(db, &directory)? };
    if git && joined.is_none() {
        put_under_git(&directory)?;
    }
    Ok(Created { name: name.into_owned(), joined })
}

fn create_if_absent(path: &Path, text: &str) -> Result {
    let parent = path.parent().unwrap_or(path);
    fs::create_dir_all(parent).map_err(Problems::io("create", parent))?;
    match File::create_new(path) {
        Err(cause) if cause.kind() == ErrorKind::AlreadyExists => Ok(()),
        file => file
            .and_then(|mut file| file.write_all(text.as_bytes()))
            .map_err(Problems::io("write", path)),
    }
}

fn join_workspace(db: &dyn Db, directory: &Path) -> Result<Option<PathBuf>> {
    let above = directory.ancestors().skip(1).filter(|above| above.join(MANIFEST_NAME).is_file());
    let mut manifests = above.filter_map(|above| Manifest::read(db, above).ok());
    let Some(root) = manifests.find(|manifest| manifest.members.is_some()) else { return Ok(None) };
    // A listed member that does not exist yet is no reason to refuse this one.
    let way = relative(&root.directory, directory).to_string_lossy().into_owned();
    let is_listed = root.members.iter().flatten().any(|(pattern, _)| *pattern == way)
        || member_directories(&root)
            .is_ok_and(|members| members.iter().any(|(member, _)| member == directory));
    if !is_listed {
        let path = root.directory.join(MANIFEST_NAME);
        edit::replace_file(&path, &edit::add_member(db.file(&path).text(db), &way)?)?;
    }
    Ok(Some(root.directory))
}

fn put_under_git(directory: &Path) -> Result {
    if !directory.ancestors().any(|above| above.join(".git").exists()) {
        // A package is of use without git, so a failure here is no error.
        let _ = Command::new("git")
            .args(["init", "--quiet"])
            .env_remove("GIT_DIR")
            .current_dir(directory)
            .output();
    }
    let path = directory.join(".gitignore");
    let old = fs::read_to_string(&path).unwrap_or_default();
    if old.lines().any(|line| line.trim().trim_matches('/') == BUILD_DIRECTORY) {
        return Ok(());
    }
    let newline = if old.is_empty() || old.ends_with('\n') { "" } else { "\n" };
    let file = OpenOptions::new().create(true).append(true).open(&path);
    file.and_then(|mut file| writeln!(file, "{newline}/{BUILD_DIRECTORY}"))
        .map_err(Problems::io("write", &path))
}
