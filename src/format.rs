//! Formats files in place, for `riddle fmt` and `clue fmt`.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use clap::Parser;
use riddle_base::{Db, par_map};
use riddle_diagnostics::Diagnostic;
use riddle_package::{MANIFEST_NAME, Result, edit, failure};

use crate::report::{self, MessageFormat};

#[derive(Clone, Copy, Parser)]
#[command(name = "clue fmt --", no_binary_name = true)]
pub struct Flags {
    /// Change nothing, print the differences, and fail if there are any
    #[arg(long)]
    pub check: bool,
    /// Also sort each run of `use` and `mod` lines, and the names in braces, as rustfmt does
    #[arg(long)]
    sort_imports: bool,
}

impl Flags {
    pub fn merge(&mut self, other: Self) {
        self.check |= other.check;
        self.sort_imports |= other.sort_imports;
    }
}

/// Adds the sources under `directory`, whatever `#[cfg]` says of them, but not those of a package
/// inside it. Where it `holds_data`, only subdirectories that look like modules count.
pub fn collect_modules(directory: &Path, holds_data: bool, files: &mut BTreeSet<PathBuf>) {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    for entry in entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")) {
        let path = entry.path();
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            let is_module = path.join("mod.rid").exists() || path.with_extension("rid").exists();
            if !path.join(MANIFEST_NAME).exists() && (is_module || !holds_data) {
                collect_modules(&path, false, files);
            }
        } else if path.extension().is_some_and(|extension| extension == "rid") {
            files.insert(path);
        }
    }
}

/// The formatted text of the file at `path`, if that differs.
pub fn reformat(db: &dyn Db, path: &Path, flags: Flags) -> Result<Option<String>> {
    let file = db.file(path);
    let unreadable = |reason| failure(format!("cannot read `{}`: {reason}", path.display()));
    let text = file.contents(db).as_deref().map_err(unreadable)?;
    let sorted = flags.sort_imports.then(|| riddle_fmt::sort_imports(text));
    let formatted = riddle_fmt::format(sorted.as_deref().unwrap_or(text)).map_err(|errors| {
        riddle_package::Problems(errors.iter().map(|error| error.to_diagnostic(file)).collect())
    })?;
    Ok((formatted != text).then_some(formatted))
}

/// Rewrites each file, or with `--check` prints what would change. Returns the exit status.
///
/// If any file has a syntax error, none is changed.
pub fn format_files(db: &dyn Db, paths: &[PathBuf], flags: Flags, base: Option<&Path>) -> i32 {
    let (mut changes, mut errors) = (Vec::new(), Vec::<Diagnostic>::new());
    for (path, outcome) in
        paths.iter().zip(par_map(db, paths, |db, path| reformat(db, path, flags)))
    {
        match outcome {
            Ok(formatted) => changes.extend(formatted.map(|formatted| (path, formatted))),
            Err(problems) => errors.extend(problems.0),
        }
    }
    if flags.check {
        let diffs = par_map(db, &changes, |db, (path, formatted)| {
            let shown = base
                .and_then(|base| path.strip_prefix(base).ok())
                .unwrap_or(path)
                .to_string_lossy();
            let diff = similar::TextDiff::configure()
                .timeout(std::time::Duration::from_millis(200))
                .diff_lines(db.file(path).text(db), formatted);
            diff.unified_diff().header(&shown, &shown).to_string()
        });
        report::print(diffs.concat());
    } else if errors.is_empty() {
        let failures = changes
            .iter()
            .filter_map(|(path, formatted)| edit::replace_file(path, formatted).err());
        errors.extend(failures.flat_map(|problems| problems.0));
    }
    let status = report::diagnostics(&report::renderer(db, base), MessageFormat::Human, &errors);
    status.max(i32::from(flags.check && !changes.is_empty()))
}
