//! Between URIs and the paths that the compiler knows files by.
//!
//! `std` lives inside the compiler, so a file of it is copied out when an editor is to show it.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use lsp_types::Url;
use riddle_driver::STD_ROOT;

/// Where buffers that have no file seem to be.
const UNSAVED_ROOT: &str = "<unsaved>";

static STD_COPY: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    let home = riddle_package::home().ok()?;
    Some(resolve_links(&home.join(concat!("src/std-", env!("CARGO_PKG_VERSION")))))
});

/// `path` without symbolic links, as far as it exists.
fn resolve_links(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => resolve_links(parent).join(name),
        _ => path.to_owned(),
    })
}

pub fn to_path(url: &Url) -> PathBuf {
    let path = url.to_file_path().ok().filter(|_| url.scheme() == "file");
    let Some(path) = path.as_deref().map(resolve_links) else {
        return Path::new(UNSAVED_ROOT).join(url.as_str().replace('/', "%2F"));
    };
    match STD_COPY.as_ref().and_then(|copy| path.strip_prefix(copy).ok()) {
        Some(inside) => Path::new(STD_ROOT).join(inside),
        None => path,
    }
}

/// The URI of a file that the client has not opened, whose contents are `text`.
pub fn to_url(path: &Path, text: &str) -> Option<Url> {
    let Ok(inside) = path.strip_prefix(STD_ROOT) else { return Url::from_file_path(path).ok() };
    let copy = STD_COPY.as_ref()?.join(inside);
    if !fs::read(&copy).is_ok_and(|known| known == text.as_bytes()) {
        write_copy(&copy, text).ok()?;
    }
    Url::from_file_path(copy).ok()
}

fn write_copy(path: &Path, text: &str) -> io::Result<()> {
    let directory = path.parent().ok_or(io::ErrorKind::NotFound)?;
    fs::create_dir_all(directory)?;
    let mut file = tempfile::NamedTempFile::new_in(directory)?;
    file.write_all(text.as_bytes())?;
    file.as_file().set_permissions(fs::Permissions::from_mode(0o444))?;
    file.persist(path)?;
    Ok(())
}

pub fn is_manifest(path: &Path) -> bool {
    path.ends_with(riddle_package::MANIFEST_NAME)
}

/// Whether a change to this file can change which packages there are.
pub fn describes_packages(path: &Path) -> bool {
    is_manifest(path) || path.ends_with("Clue.lock")
}
