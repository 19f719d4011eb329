//! `clue test`. Nothing unwinds, so each test runs in a process of its own.

mod case;
mod examples;
mod suite;

use std::path::Path;

use clap::Parser;
use riddle_base::{Db, DefId, DefKind};
use riddle_driver::Artifact;
use riddle_hir::AttrFlags;
use riddle_package::{Result, TargetKind, Unit, failure};

use crate::cli::{self, TestArguments, TestChoice};
use crate::compile::{Job, Product};
use crate::project::Context;
use crate::selection::Purpose;
use case::{Body, Test};

/// The programs that hold the tests of `unit`: its own `main`, and one for its `#[test]` functions.
pub fn products(db: &dyn Db, unit: &Unit, path: &Path) -> Vec<Product> {
    let is_test = |def: &DefId| {
        def.kind() == DefKind::Function && riddle_hir::attrs(db, *def).has(AttrFlags::TEST)
    };
    let tests: Vec<_> =
        riddle_hir::package_items(db, unit.package).iter().copied().filter(is_test).collect();
    let main = riddle_hir::main_function(db, unit.package)
        .filter(|_| unit.target.kind == TargetKind::Test);
    let whole = main.map(|main| (Artifact::Executable(main), path.with_added_extension("main")));
    whole
        .into_iter()
        .chain((!tests.is_empty()).then(|| (Artifact::Tests(tests), path.to_owned())))
        .collect()
}

fn tests_in(db: &dyn Db, unit: &Unit, (artifact, program): &Product) -> Vec<Test> {
    let Artifact::Tests(functions) = artifact else {
        return vec![Test::new(unit.target.name.clone(), Body::Program(program.clone()))];
    };
    let test = |(index, &def): (usize, &DefId)| {
        let attrs = riddle_hir::attrs(db, def);
        Test {
            name: path_of(def),
            body: Body::Function(program.clone(), index),
            is_ignored: attrs.has(AttrFlags::IGNORE),
            should_panic: attrs.has(AttrFlags::SHOULD_PANIC),
            message: attrs.message,
        }
    };
    functions.iter().enumerate().map(test).collect()
}

/// The path of `def` within its package.
fn path_of(def: DefId) -> String {
    let is_named = |def: &DefId| {
        def.parent().is_some() && !matches!(def.kind(), DefKind::Block | DefKind::Impl)
    };
    let mut path: Vec<_> =
        def.ancestors().filter(is_named).map(|def| def.name().as_str()).collect();
    path.reverse();
    path.join("::")
}

pub fn test(context: &mut Context, options: &cli::Test) -> Result<i32> {
    let more = TestArguments::parse_from(&options.more);
    more.color.apply();
    let mut choice = options.choice.clone().merge(more.choice);
    if context.global.quiet || more.quiet {
        choice.format.get_or_insert_with(|| "terse".to_owned());
    }
    let passed = match options.doc {
        true => examples::test(context, &options.compile, &choice)?,
        false => test_targets(context, options, &choice)?,
    };
    if passed { Ok(0) } else { Err(failure("some tests failed").into()) }
}

fn test_targets(context: &mut Context, options: &cli::Test, choice: &TestChoice) -> Result<bool> {
    let job = Job::open(context, &Default::default(), &options.compile, Purpose::Test)?;
    job.build(context)?;
    let mut passed = true;
    for unit in job.units.iter().filter(|unit| unit.test && !options.no_run) {
        let products = job.products(&context.db, unit);
        let mut tests: Vec<_> =
            products.iter().flat_map(|product| tests_in(&context.db, unit, product)).collect();
        tests.sort_by(|a, b| a.name.cmp(&b.name));
        let kind = if unit.target.kind == TargetKind::Test { "" } else { "unittests " };
        context.console.status("Running", format_args!("{kind}{}", job.shown(&unit.target.path)));
        passed &= suite::run(&tests, &job.graph.nodes[unit.node].package.directory, choice);
    }
    Ok(passed)
}

impl TestChoice {
    fn merge(self, other: Self) -> Self {
        Self {
            filters: [self.filters, other.filters].concat(),
            skip: [self.skip, other.skip].concat(),
            exact: self.exact || other.exact,
            ignored: self.ignored || other.ignored,
            include_ignored: self.include_ignored || other.include_ignored,
            nocapture: self.nocapture || other.nocapture,
            list: self.list || other.list,
            test_threads: self.test_threads.or(other.test_threads),
            format: self.format.or(other.format),
        }
    }

    fn selects(&self, test: &Test) -> bool {
        let matches = |filter: &String| {
            if self.exact { test.name == *filter } else { test.name.contains(filter) }
        };
        (self.filters.is_empty() || self.filters.iter().any(matches))
            && !self.skip.iter().any(matches)
            && (!self.ignored || test.is_ignored)
    }

    /// Whether a test that is selected is also to be run.
    fn runs(&self, test: &Test) -> bool {
        !test.is_ignored || self.ignored || self.include_ignored
    }
}
