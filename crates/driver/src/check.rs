//! Runs every check on every item, in parallel, and puts the findings in order.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use riddle_base::{Db, DefId, Package, beside, par_map};
use riddle_diagnostics::{Diagnostic, Location, Severity};
use riddle_hir::LintLevel;
use rustc_hash::FxHashSet;

use crate::cache::earlier::Earlier;
use crate::stages;
use crate::timing::{is_timing, pass};

#[derive(Clone, Debug, Default)]
pub struct CheckOptions {
    /// Promotion is an error.
    pub no_collector: bool,
    pub explain_escapes: bool,
    /// Packages that must have a `main`.
    pub programs: Vec<Package>,
    /// Packages whose warnings are not the user's concern.
    pub quiet: Vec<Package>,
}

/// The verdict on some packages.
pub struct Checked<'db> {
    pub db: &'db dyn Db,
    pub packages: Vec<Package>,
    /// In source order.
    pub diagnostics: Vec<Diagnostic>,
    /// `None` if a source could not be read, or is past a limit.
    pub analysis: Option<riddle_borrow::Analysis<'db>>,
    pub(crate) findings: Findings,
}

/// What each kind of check found, before lint levels are applied.
#[derive(Default)]
pub(crate) struct Findings {
    /// Each with the item whose check found it.
    pub in_items: Vec<(DefId, Diagnostic)>,
    pub in_packages: Vec<Diagnostic>,
    pub in_borrows: Vec<Diagnostic>,
}

impl CheckOptions {
    pub(crate) fn borrow_options(&self) -> riddle_borrow::Options {
        riddle_borrow::Options { gc: !self.no_collector }
    }
}

impl Checked<'_> {
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }
}

/// Checks `packages`, which include their dependencies but need not include `std`.
pub fn check<'db>(db: &'db dyn Db, packages: &[Package], options: &CheckOptions) -> Checked<'db> {
    check_against(db, packages, options, &mut Earlier::default())
}

/// Takes the summaries of `std` from `earlier`.
pub(crate) fn check_against<'db>(
    db: &'db dyn Db,
    packages: &[Package],
    options: &CheckOptions,
    earlier: &mut Earlier<'_>,
) -> Checked<'db> {
    let diagnostics = unreadable_roots(db, packages);
    let refused = |diagnostics| {
        let findings = Findings::default();
        Checked { db, packages: packages.to_vec(), diagnostics, analysis: None, findings }
    };
    if !diagnostics.is_empty() {
        return refused(diagnostics);
    }
    let items = pass("parse", || {
        riddle_hir::preload(db, &[packages, &[crate::std_package(db)]].concat());
        par_map(db, packages, |db, &package| riddle_hir::package_items(db, package).to_vec())
            .concat()
    });
    if let Some(error) = riddle_types::check_nesting(db, &items) {
        return refused(vec![error]);
    }
    let in_items = check_items(db, &items);
    // After a fault of the compiler's own, another would only hide what has been found.
    let borrows = || {
        let check = || check_borrows(db, packages, &items, options, earlier);
        (!crate::process::has_panicked()).then(|| pass("borrows and escapes", check)).unzip()
    };
    let (in_packages, (analysis, in_borrows)) =
        beside(db, |db| check_packages(db, packages, options), borrows);
    let findings = Findings { in_items, in_packages, in_borrows: in_borrows.unwrap_or_default() };
    let diagnostics = conclude(db, &findings, options);
    Checked { db, packages: packages.to_vec(), diagnostics, analysis, findings }
}

pub(crate) fn check_items(db: &dyn Db, items: &[DefId]) -> Vec<(DefId, Diagnostic)> {
    // An item normally goes through all these stages at once, while it is in the processor's cache.
    let stages = if is_timing() { stages::TIMED } else { &[] };
    for &(name, run) in stages {
        pass(name, || {
            par_map(db, items, |db, &def| riddle_hir::has_body(db, def).then(|| run(db, def)))
        });
    }
    let found = pass("check items", || par_map(db, items, |db, &def| item_diagnostics(db, def)));
    items.iter().zip(found).flat_map(|(&def, found)| std::iter::repeat(def).zip(found)).collect()
}

pub(crate) fn check_packages(
    db: &dyn Db,
    packages: &[Package],
    options: &CheckOptions,
) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    pass("lints", || {
        for &package in packages {
            stages::check_package(db, package, options.quiet.contains(&package), &mut found);
        }
    });
    found
}

/// Stored summaries have lost their causes, so whatever there is to report is found without them.
fn check_borrows<'db>(
    db: &'db dyn Db,
    packages: &[Package],
    items: &[DefId],
    options: &CheckOptions,
    earlier: &mut Earlier<'_>,
) -> (riddle_borrow::Analysis<'db>, Vec<Diagnostic>) {
    if let Some(analysis) = earlier.analyze(db, items, options.borrow_options())
        && let found = analysis.diagnostics(db, options.explain_escapes)
        && (found.is_empty() || earlier.is_empty())
    {
        return (analysis, found);
    }
    let analysis = riddle_borrow::analyze(db, packages, options.borrow_options());
    let found = analysis.diagnostics(db, options.explain_escapes);
    (analysis, found)
}

/// The diagnostics to show, in source order.
pub(crate) fn conclude(
    db: &dyn Db,
    findings: &Findings,
    options: &CheckOptions,
) -> Vec<Diagnostic> {
    let in_items = findings.in_items.iter().map(|(_, found)| found);
    let mut found: Vec<_> =
        in_items.chain(&findings.in_packages).chain(&findings.in_borrows).cloned().collect();
    if !found.iter().any(|diagnostic| diagnostic.is_error() && diagnostic.code.is_none()) {
        found.extend(options.programs.iter().filter_map(|&package| missing_main(db, package)));
    }
    found.retain(|diagnostic| {
        let site = diagnostic.lint.and(primary_site(diagnostic));
        site.is_none_or(|site| !options.quiet.contains(&db.package_of(site.owner)))
    });
    settle(db, found)
}

fn unreadable_roots(db: &dyn Db, packages: &[Package]) -> Vec<Diagnostic> {
    let unreadable = |package: &Package| {
        let file = package.root_file(db);
        let reason = file.contents(db).as_ref().err()?;
        Some(Diagnostic::new(
            Severity::Error,
            format!("cannot read `{}`: {reason}", file.path(db).display()),
        ))
    };
    let mut found: Vec<_> =
        packages.iter().chain([&crate::std_package(db)]).filter_map(unreadable).collect();
    found.dedup();
    found
}

fn missing_main(db: &dyn Db, package: Package) -> Option<Diagnostic> {
    riddle_hir::main_function(db, package).is_none().then(|| {
        let file = package.root_file(db);
        let end = file.text(db).trim_end().len() as u32;
        Diagnostic::error(401, "this program has no `main` function")
            .primary(Location::Text(file, riddle_base::TextRange::new(end, end)), "")
            .help("a program starts at `fun main() { .. }`")
    })
}

/// What every stage but borrow analysis finds in one of `riddle_hir::package_items`.
///
/// A fault of the compiler's own becomes an error at the item, so the others are still checked.
pub fn item_diagnostics(db: &dyn Db, def: DefId) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        stages::check_item(db, def, &mut found);
        let own = riddle_hir::has_body(db, def).then_some(def);
        for body in own.into_iter().chain(riddle_hir::anon_consts(db, def)) {
            stages::check_body(db, body, &mut found);
        }
        riddle_borrow::prepare(db, def);
    }));
    if let Err(payload) = outcome {
        if payload
            .downcast_ref()
            .is_some_and(|why| !matches!(why, salsa::Cancelled::PropagatedPanic))
        {
            resume_unwind(payload);
        }
        let message = format!("internal compiler error while checking `{def:?}`");
        found.push(
            Diagnostic::new(Severity::Error, message).primary(riddle_hir::name_site(db, def), ""),
        );
    }
    found
}

pub(crate) fn primary_site(diagnostic: &Diagnostic) -> Option<riddle_base::Site> {
    match diagnostic.primary.as_ref()?.at {
        Location::Site(site) | Location::Before(site) | Location::After(site) => Some(site),
        Location::Text(..) => None,
    }
}

/// Where there are errors, lints are dropped: code that failed to compile often looks unused.
pub(crate) fn hides_lints(diagnostic: &Diagnostic) -> bool {
    diagnostic.is_error() && diagnostic.lint.is_none()
}

/// Applies lint levels, sorts by position and drops repeats.
pub fn settle(db: &dyn Db, found: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let failed = found.iter().any(hides_lints);
    let mut placed: Vec<_> = (found.into_iter())
        .filter(|diagnostic| !failed || diagnostic.lint.is_none() || diagnostic.is_error())
        .filter_map(|diagnostic| apply_lint_level(db, diagnostic))
        .map(|diagnostic| {
            let place =
                diagnostic.primary.as_ref().map(|label| label.at.resolve(db, riddle_hir::locate));
            (place.map(|(file, range)| (file.path(db), range)), diagnostic)
        })
        .collect();
    placed.sort_by_key(|(place, _)| place.map(|(path, range)| (path, range.start)));
    let mut seen = FxHashSet::default();
    placed.retain(|(place, diagnostic)| seen.insert((*place, diagnostic.message.clone())));
    placed.into_iter().map(|(_, diagnostic)| diagnostic).collect()
}

fn apply_lint_level(db: &dyn Db, diagnostic: Diagnostic) -> Option<Diagnostic> {
    let (Some(lint), Some(site)) = (diagnostic.lint, primary_site(&diagnostic)) else {
        return Some(diagnostic);
    };
    match riddle_hir::lint_level(db, site, lint) {
        Some(LintLevel::Allow) => None,
        Some(LintLevel::Warn) => Some(Diagnostic { severity: Severity::Warning, ..diagnostic }),
        Some(LintLevel::Deny) => {
            let note = format!("an attribute denies `{lint}` here");
            Some(Diagnostic { severity: Severity::Error, ..diagnostic }.note(note))
        }
        None => Some(diagnostic.note(format!("`#[allow({lint})]` silences this"))),
    }
}
