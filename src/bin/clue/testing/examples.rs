//! `clue test --doc`: each example in a library's doc comments is built as a program of its own.

use std::fs;

use riddle::report;
use riddle_base::Db;
use riddle_diagnostics::{Diagnostic, Format, line_column};
use riddle_doc::{Example, Expectation};
use riddle_driver::Artifact;
use riddle_package::{Plan, Problems, Result, Target, TargetKind, Unit};

use super::case::{Body, Test, Verdict};
use super::{path_of, suite};
use crate::cli::{Compile, Targets, TestChoice};
use crate::compile::{self, Job};
use crate::project::Context;
use crate::selection::Purpose;

/// Returns whether none failed.
pub fn test(context: &mut Context, options: &Compile, choice: &TestChoice) -> Result<bool> {
    let options =
        Compile { targets: Targets { lib: true, ..Targets::default() }, ..options.clone() };
    let job = Job::open(context, &Default::default(), &options, Purpose::Examples)?;
    job.check(context)?;
    let (plan, mut passed) = (job.plan(&options, Purpose::Examples)?, true);
    for library in &job.units {
        context.console.status("Doc-tests", &library.target.name);
        let lock = context.lock(&job.workspace.build_directory())?;
        let mut tests = Vec::new();
        for (index, example) in
            riddle_doc::examples(&context.db, library.package).iter().enumerate()
        {
            let mut test = describe(&context.db, &job, example);
            if choice.selects(&test) && choice.runs(&test) && !choice.list {
                let unit = declare(context, &job, &plan, library, index, example)?;
                test.body = build(context, &unit, example.expectation);
            }
            tests.push(test);
        }
        drop(lock);
        passed &= suite::run(&tests, &job.graph.nodes[library.node].package.directory, choice);
    }
    Ok(passed)
}

/// Its name has the line of the item that it documents.
fn describe(db: &dyn Db, job: &Job, example: &Example) -> Test {
    let (file, range) = riddle_hir::locate(db, riddle_hir::name_site(db, example.item));
    let line = line_column(db, file, range.start).line;
    let item = example.item.parent().map(|_| format!(":{line} - {}", path_of(example.item)));
    let (file, item, number) = (job.shown(file.path(db)), item.unwrap_or_default(), example.number);
    let name = format!("{file}{item} (example {number})");
    Test {
        is_ignored: example.is_ignored,
        should_panic: example.expectation == Expectation::Panics,
        ..Test::new(name, Body::Settled(Verdict::Ignored))
    }
}

/// Writes the program to a file, which is where its errors and panics then point.
fn declare(
    context: &mut Context,
    job: &Job,
    plan: &Plan<'_>,
    library: &Unit,
    index: usize,
    example: &Example,
) -> Result<Unit> {
    let name = format!("{}_example_{}", library.target.name, index + 1);
    let directory = job.directory(true).join("doc");
    let path = directory.join(format!("{name}.rid"));
    let written = fs::create_dir_all(&directory).and_then(|()| fs::write(&path, &example.program));
    written.map_err(Problems::io("write", &path))?;
    let unit = plan.declare(
        &mut context.db,
        library.node,
        &Target::new(TargetKind::Test, name, path),
        false,
    );
    context.db.reload(unit.package.root_file(&context.db));
    Ok(unit)
}

fn build(context: &Context, unit: &Unit, expectation: Expectation) -> Body {
    let (db, path) = (&context.db, unit.target.path.with_extension(""));
    let runs = matches!(expectation, Expectation::Runs | Expectation::Panics);
    let main = riddle_hir::main_function(db, unit.package).filter(|_| runs);
    let products = Vec::from_iter(main.map(|main| (Artifact::Executable(main), path.clone())));
    let mut errors = compile::make(db, unit, &products, || ());
    errors.retain(Diagnostic::is_error);
    Body::Settled(match (expectation, &errors[..]) {
        (Expectation::Fails, []) => {
            Verdict::Failed("note: it compiles, and should not\n".to_owned())
        }
        (Expectation::Fails, _) | (Expectation::Compiles, []) => Verdict::Passed(String::new()),
        (_, []) => return Body::Program(path),
        _ => {
            let renderer = report::renderer(db, context.console.base.as_deref());
            Verdict::Failed(
                errors.iter().map(|it| renderer.render(it, Format::Human) + "\n").collect(),
            )
        }
    })
}
