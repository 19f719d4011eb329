//! Formats files in place, for `riddle fmt` and `clue fmt`.

use std::path::{Path, PathBuf};

use riddle_base::{Db, par_map};
use riddle_diagnostics::Diagnostic;
use riddle_package::{Result, edit, failure};

use crate::report::{self, MessageFormat};

/// The formatted text of the file at `path`, if that differs.
pub fn reformat(db: &dyn Db, path: &Path) -> Result<Option<String>> {
    let file = db.file(path);
    let unreadable = |reason| failure(format!("cannot read `{}`: {reason}", path.display()));
    let text = file.contents(db).as_deref().map_err(unreadable)?;
    let formatted = riddle_fmt::format(text).map_err(|errors| {
        riddle_package::Problems(errors.iter().map(|error| error.to_diagnostic(file)).collect())
    })?;
    Ok((formatted != text).then_some(formatted))
}

/// Rewrites each file, or with `check` prints what would change. Returns the exit status.
///
/// If any file has a syntax error, none is changed.
pub fn format_files(db: &dyn Db, paths: &[PathBuf], check: bool, base: Option<&Path>) -> i32 {
    let (mut changes, mut errors) = (Vec::new(), Vec::<Diagnostic>::new());
    for (path, outcome) in paths.iter().zip(par_map(db, paths, |db, path| reformat(db, path))) {
        match outcome {
            Ok(formatted) => changes.extend(formatted.map(|formatted| (path, formatted))),
            Err(problems) => errors.extend(problems.0),
        }
    }
    if check {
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
    status.max(i32::from(check && !changes.is_empty()))
}
