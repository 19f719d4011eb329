//! Where source text comes from: the disk, or for `std` the compiler itself.

use std::borrow::Cow;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs};

/// The directory that the files of `std` seem to be in, wherever they really are.
pub const STD_ROOT: &str = "<std>";

/// More than the lexer takes, and a bound on reading from a device that never ends.
const MAX_BYTES: u64 = 1 << 30;

#[allow(dead_code, reason = "which one is built in depends on the profile")]
enum Library {
    /// Paths and texts, sorted by path.
    Embedded(&'static [(&'static str, &'static str)]),
    Directory(PathBuf),
}

static LIBRARY: LazyLock<Library> = LazyLock::new(|| match env::var_os("RIDDLE_STD") {
    Some(directory) if !directory.is_empty() => Library::Directory(directory.into()),
    _ => include!(concat!(env!("OUT_DIR"), "/library.rs")),
});

/// The text at `path`, or the reason why it cannot be read.
pub fn read_source(path: &Path) -> Result<Cow<'static, str>, String> {
    let Ok(inside) = path.strip_prefix(STD_ROOT) else { return read_file(path) };
    match &*LIBRARY {
        Library::Directory(directory) => read_file(&directory.join(inside)),
        Library::Embedded(files) => {
            let found = files.binary_search_by_key(&&*inside.to_string_lossy(), |file| file.0);
            found.map(|index| files[index].1.into()).map_err(|_| "no such file".to_owned())
        }
    }
}

fn read_file(path: &Path) -> Result<Cow<'static, str>, String> {
    let read = || {
        let file = fs::File::open(path)?;
        let mut bytes = Vec::with_capacity(file.metadata()?.len().min(MAX_BYTES) as usize);
        file.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    let bytes = read().map_err(|error: io::Error| match error.kind() {
        io::ErrorKind::NotFound => "no such file".to_owned(),
        io::ErrorKind::IsADirectory => "it is a directory".to_owned(),
        _ => error.to_string(),
    })?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err("it is larger than 1 GiB".to_owned());
    }
    String::from_utf8(bytes).map(Cow::Owned).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        format!("line {} is not UTF-8", valid.split(|&byte| byte == b'\n').count())
    })
}

/// Where `std` is read from, unless it is inside the compiler.
pub(crate) fn std_directory() -> Option<&'static Path> {
    if let Library::Directory(directory) = &*LIBRARY { Some(directory) } else { None }
}

pub(crate) fn is_embedded(path: &Path) -> bool {
    std_directory().is_none() && path.starts_with(STD_ROOT)
}
