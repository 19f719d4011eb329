//! From a git source to a package on disk.

use std::fs;
use std::path::{Path, PathBuf};

use riddle_base::Db;
use riddle_diagnostics::Diagnostic;

use crate::git::Repository;
use crate::problem::{Problems, Result, failure, suggest, unloadable};
use crate::{GitSource, MANIFEST_NAME, Manifest, Package, ResolveOptions};

/// How many directories down a repository is searched for packages.
const SEARCH_DEPTH: usize = 4;

impl GitSource {
    /// The commit to use and the directory that holds it. `base` is where a relative URL starts.
    pub fn check_out(
        &self,
        base: &Path,
        pin: Option<&String>,
        options: ResolveOptions,
    ) -> Result<(String, PathBuf)> {
        let repository = Repository::open(&self.url, base)?;
        if !pin.is_some_and(|commit| repository.has(commit)) && !options.offline {
            options.say("Updating", &format!("git repository `{}`", self.url));
            repository.fetch(&self.reference).map_err(|error| *error)?;
        }
        let commit = match pin {
            Some(commit) => repository.has(commit).then(|| commit.clone()),
            None => repository.commit(&self.reference),
        };
        let commit = commit.ok_or_else(|| self.not_found(pin, options.offline))?;
        let checkout = repository.checkout(&commit)?;
        Ok((commit, checkout))
    }

    fn not_found(&self, pin: Option<&String>, offline: bool) -> Diagnostic {
        let url = &self.url;
        if offline {
            return unloadable(format!(
                "`{url}` has not been fetched, and the network is not to be used"
            ))
            .help("run `clue fetch` without `--offline`");
        }
        match (pin, self.reference.setting()) {
            (Some(commit), _) => {
                unloadable(format!("`{url}` no longer has commit {commit}, which `Clue.lock` pins"))
                    .help("`clue update` moves to the latest commit")
            }
            (None, Some((kind, name))) => unloadable(format!("`{url}` has no {kind} `{name}`")),
            (None, None) => unloadable(format!("`{url}` has no commit")),
        }
    }
}

impl Package {
    /// The package of this name in a checkout; with no name, the one nearest its top.
    pub fn find(db: &dyn Db, checkout: &Path, name: Option<&str>) -> Result<Package> {
        let (mut level, mut others, mut broken) =
            (vec![checkout.to_owned()], Vec::new(), Vec::new());
        for _ in 0..=SEARCH_DEPTH {
            let mut found = Vec::new();
            for directory in
                level.iter().filter(|directory| directory.join(MANIFEST_NAME).is_file())
            {
                match Manifest::read(db, directory) {
                    Ok(manifest) => found.extend(manifest.package),
                    Err(problems) => broken.extend(problems.0),
                }
            }
            let is_wanted = |package: &Package| {
                name.map_or(found.len() == 1 && others.is_empty(), |name| package.name == name)
            };
            if let Some(index) = found.iter().position(is_wanted) {
                return Ok(found.swap_remove(index));
            }
            others.extend(found.into_iter().map(|package| package.name));
            let entries = level.iter().flat_map(fs::read_dir).flatten().flatten();
            level = entries.map(|entry| entry.path()).filter(|path| path.is_dir()).collect();
            level.sort();
        }
        let error = match name {
            Some(name) => unloadable(format!("the repository has no package `{name}`")),
            None if others.is_empty() => unloadable("the repository has no package"),
            None => failure("the repository has several packages; name one"),
        };
        broken.push(suggest(error, name.unwrap_or_default(), others.iter().map(String::as_str)));
        Err(Problems(broken))
    }
}
