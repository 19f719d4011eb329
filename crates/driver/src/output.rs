//! Writes output files without ever leaving a partial one.

use std::io::Write;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::{fs, io};

use riddle_base::Db;
use tempfile::TempDir;

use crate::{BuildError, BuildOptions};

/// A directory for intermediate files, which goes away with its handle.
pub fn scratch() -> Result<TempDir, BuildError> {
    let parent = std::path::absolute(std::env::temp_dir()).unwrap_or_else(|_| std::env::temp_dir());
    TempDir::with_prefix_in("riddle-", &parent).map_err(BuildError::writing(&parent))
}

/// Lets `write` create a file at a temporary path, and then moves it to `path` in one step.
pub(crate) fn replace(
    path: &Path,
    write: impl FnOnce(&Path) -> Result<(), BuildError>,
) -> Result<(), BuildError> {
    // A device or a pipe, such as `/dev/null`, is written to and never replaced.
    let is_special = fs::metadata(path).is_ok_and(|metadata| !metadata.is_file());
    let directory = match path.parent() {
        _ if is_special => scratch()?,
        parent => TempDir::with_prefix_in(".riddle-", Path::new(".").join(parent.unwrap_or(path)))
            .map_err(|error| BuildError::writing(path)(error.kind().into()))?,
    };
    let temporary = directory.path().join(path.file_name().unwrap_or("output".as_ref()));
    write(&temporary)?;
    let publish = || -> io::Result<()> {
        if is_special {
            fs::write(path, fs::read(&temporary)?)
        } else {
            fs::rename(&temporary, path)
        }
    };
    publish().map_err(BuildError::writing(path))
}

pub fn write_output(path: &Path, contents: &[u8]) -> Result<(), BuildError> {
    replace(path, |temporary| fs::write(temporary, contents).map_err(BuildError::writing(path)))
}

pub(crate) fn write_executable(path: &Path, contents: &[u8]) -> Result<(), BuildError> {
    replace(path, |temporary| {
        let file = fs::File::options().write(true).create_new(true).mode(0o777).open(temporary);
        file.and_then(|mut file| file.write_all(contents)).map_err(BuildError::writing(path))
    })
}

/// Fails if writing to `path` would destroy a file that the program is made from.
pub fn refuse_source(db: &dyn Db, options: &BuildOptions, path: &Path) -> Result<(), BuildError> {
    let identity = |path: &Path| {
        fs::metadata(path).ok().filter(fs::Metadata::is_file).map(|file| (file.dev(), file.ino()))
    };
    let Some(output) = identity(path) else { return Ok(()) };
    let files = db.database().files();
    let mut sources = files.iter().map(|file| file.path(db)).chain(options.c_files());
    if sources.any(|source| identity(source) == Some(output)) {
        return Err(BuildError::OverwritesSource(path.to_owned()));
    }
    Ok(())
}
