//! Runs every `.rid` case under `tests/` and `examples/`, and every `riddle` block of the
//! documentation, through the real compiler. `docs/testing.md` describes the format.

mod case;
mod check;
mod markdown;
mod native;
mod process;
mod run;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use case::Case;
use libtest_mimic::{Arguments, Trial};

fn main() {
    let mut cases = Vec::new();
    for directory in ["tests", "examples"] {
        cases.extend(files(Path::new(directory), "rid").iter().map(|path| Case::from_file(path)));
    }
    let pages = files(Path::new("docs"), "md").into_iter().chain([PathBuf::from("README.md")]);
    cases.extend(pages.filter(|page| page.exists()).flat_map(|page| markdown::cases(&page)));
    let mut trials = vec![Trial::test("std", check::standard_library)];
    trials.extend(cases.into_iter().map(Arc::new).flat_map(trials_of));
    trials.extend(native::trials());
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn trials_of(case: Arc<Case>) -> Vec<Trial> {
    let run = |profile: String| {
        let case = Arc::clone(&case);
        let possible = native::has_backend(&profile)
            && case.words("needs").iter().all(|name| native::is_installed(name));
        Trial::test(format!("{} [{profile}]", case.name), move || run::run(&case, &profile))
            .with_ignored_flag(!possible)
    };
    let mut trials: Vec<_> = case.profiles().into_iter().map(run).collect();
    trials.insert(0, Trial::test(format!("{} [check]", case.name), move || check::check(&case)));
    trials
}

/// The files with this extension, in order. A `main.rid` stands for its whole directory.
fn files(directory: &Path, extension: &str) -> Vec<PathBuf> {
    if directory.ends_with("auxiliary") || directory.join("Clue.toml").exists() {
        return Vec::new();
    }
    let main = directory.join("main").with_extension(extension);
    if main.exists() {
        return vec![main];
    }
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths.retain(|path| path.is_dir() || path.extension().is_some_and(|found| found == extension));
    paths
        .into_iter()
        .flat_map(|path| if path.is_dir() { files(&path, extension) } else { vec![path] })
        .collect()
}
