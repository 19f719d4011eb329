//! Files in a directory, each named by a hash of all that decides its contents.
//!
//! An entry appears by a rename, so builds may share the directory and be killed at any moment. It
//! ends in a checksum of its key and contents, so a damaged or misplaced one is a miss. No failure
//! to read or write is an error.

use std::fs::{self, File};
use std::hash::{Hash, Hasher};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_128, xxh3_128_with_seed};

/// The size that the directory is trimmed to, unless `RIDDLE_CACHE_LIMIT` gives another in MiB.
const DEFAULT_LIMIT: u64 = 1 << 30;
/// On average the directory is measured this many times while as much as the limit is written.
const TRIMS_PER_LIMIT: u64 = 16;
/// What a file takes on disk, at the least.
const BLOCK: u64 = 4096;
/// An entry that is read is marked as used, but no more often than this.
const TOUCH_AFTER: Duration = Duration::from_secs(3600);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Key([u8; 16]);

/// Gathers what a value's `Hash` writes, since one large hash is much faster than many small ones.
#[derive(Default)]
struct Gather(Vec<u8>);

impl Hasher for Gather {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        xxh3_128(&self.0) as u64
    }
}

impl Key {
    pub fn of(value: &impl Hash) -> Self {
        let mut gathered = Gather::default();
        value.hash(&mut gathered);
        Self::of_bytes(&gathered.0)
    }

    pub fn of_bytes(bytes: &[u8]) -> Self {
        Self(xxh3_128(bytes).to_le_bytes())
    }

    fn number(self) -> u128 {
        u128::from_le_bytes(self.0)
    }

    fn checksum(self, contents: &[u8]) -> [u8; 16] {
        xxh3_128_with_seed(contents, self.number() as u64).to_le_bytes()
    }
}

/// Where builds keep their work. The default keeps nothing.
#[derive(Clone, Debug, Default)]
pub struct Cache {
    directory: Option<PathBuf>,
    limit: u64,
}

impl Cache {
    pub fn at(directory: &Path) -> Self {
        let limit =
            std::env::var("RIDDLE_CACHE_LIMIT").ok().and_then(|mib| mib.parse::<u64>().ok());
        let limit = limit.map_or(DEFAULT_LIMIT, |mib| mib.saturating_mul(1 << 20));
        Self { directory: (limit > 0).then(|| directory.to_owned()), limit }
    }

    /// `cache` in `CLUE_HOME`, which is `~/.clue` unless it is set.
    pub fn for_user() -> Self {
        let set = std::env::var_os("CLUE_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
        let home = set.or_else(|| Some(std::env::home_dir()?.join(".clue")));
        home.map_or_else(Self::default, |home| Self::at(&home.join("cache")))
    }

    pub(crate) fn is_on(&self) -> bool {
        self.directory.is_some()
    }

    fn path(&self, key: Key) -> Option<PathBuf> {
        Some(self.directory.as_ref()?.join(format!("{:032x}", key.number())))
    }

    pub(crate) fn read(&self, key: Key) -> Option<Vec<u8>> {
        let mut file = File::open(self.path(key)?).ok()?;
        let metadata = file.metadata().ok().filter(|it| it.is_file() && it.len() <= self.limit)?;
        let mut bytes = Vec::with_capacity(metadata.len() as usize);
        file.read_to_end(&mut bytes).ok()?;
        let (contents, checksum) = bytes.split_last_chunk()?;
        if key.checksum(contents) != *checksum {
            return None;
        }
        if metadata.modified().ok()?.elapsed().is_ok_and(|age| age > TOUCH_AFTER) {
            _ = file.set_modified(SystemTime::now());
        }
        bytes.truncate(contents.len());
        Some(bytes)
    }

    pub(crate) fn write(&self, key: Key, contents: &[u8]) {
        let (Some(directory), Some(path)) = (&self.directory, self.path(key)) else { return };
        let checksum = key.checksum(contents);
        let write = || -> io::Result<()> {
            let create = || tempfile::NamedTempFile::new_in(directory);
            let mut file =
                create().or_else(|_| fs::create_dir_all(directory).and_then(|()| create()))?;
            file.write_all(contents)?;
            file.write_all(&checksum)?;
            file.persist(path).map(drop).map_err(|failure| failure.error)
        };
        // The checksum serves as a throw of the dice, weighted by the size.
        let dice = u128::from_le_bytes(checksum) as u64 % (self.limit / TRIMS_PER_LIMIT);
        if write().is_ok() && dice < contents.len() as u64 + BLOCK {
            _ = trim(directory, self.limit);
        }
    }

    pub(crate) fn load<T: DeserializeOwned>(&self, key: Key) -> Option<T> {
        postcard::from_bytes(&self.read(key)?).ok()
    }

    pub(crate) fn save(&self, key: Key, value: &impl Serialize) {
        if let Some(Ok(bytes)) = self.directory.as_ref().map(|_| postcard::to_stdvec(value)) {
            self.write(key, &bytes);
        }
    }
}

/// Removes the entries that were used longest ago, and what killed builds left, down to `limit`.
fn trim(directory: &Path, limit: u64) -> io::Result<()> {
    let describe = |entry: fs::DirEntry| {
        let name = entry.file_name().into_string().ok()?;
        let is_ours =
            name.starts_with(".tmp") || u128::from_str_radix(&name, 16).is_ok() && name.len() == 32;
        let metadata = entry.metadata().ok().filter(|metadata| is_ours && metadata.is_file())?;
        Some((metadata.modified().ok()?, metadata.len().next_multiple_of(BLOCK), entry.path()))
    };
    let mut entries: Vec<_> = fs::read_dir(directory)?.flatten().filter_map(describe).collect();
    entries.sort_unstable();
    let mut kept = 0;
    for (_, size, path) in entries.into_iter().rev() {
        kept += size;
        if kept > limit {
            _ = fs::remove_file(path);
        }
    }
    Ok(())
}
