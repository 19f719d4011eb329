//! `clue test`. Nothing unwinds, so each test runs in a process of its own.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use clap::Parser;
use clap::builder::styling::AnsiColor;
use riddle_base::{Db, DefId, DefKind, Symbol};
use riddle_driver::Artifact;
use riddle_hir::AttrFlags;
use riddle_package::{Result, TargetKind, Unit, failure};

use crate::cli::{self, TestChoice};
use crate::compile::{Job, Product};
use crate::project::{Context, Purpose};

const PANIC_STATUS: i32 = 101;
/// After this long with no result, the test that is awaited is named.
const PATIENCE: Duration = Duration::from_secs(60);

struct Test<'a> {
    name: String,
    program: &'a Path,
    /// Which function of the program it is; `None` if it is the whole program.
    index: Option<usize>,
    flags: AttrFlags,
    /// What the panic must say, or why the test is ignored.
    message: Option<Symbol>,
}

enum Verdict {
    Ignored,
    /// With what it printed.
    Passed(String),
    Failed(String),
}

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

fn tests_in<'a>(db: &dyn Db, unit: &Unit, (artifact, program): &'a Product) -> Vec<Test<'a>> {
    let Artifact::Tests(functions) = artifact else {
        return vec![Test {
            name: unit.target.name.clone(),
            program,
            index: None,
            flags: AttrFlags::empty(),
            message: None,
        }];
    };
    let test = |(index, &def): (usize, &DefId)| {
        let named =
            def.ancestors().filter(|def| def.parent().is_some() && def.kind() != DefKind::Block);
        let mut path: Vec<_> = named.map(|def| def.name().as_str()).collect();
        path.reverse();
        let attrs = riddle_hir::attrs(db, def);
        Test {
            name: path.join("::"),
            program,
            index: Some(index),
            flags: attrs.flags,
            message: attrs.message,
        }
    };
    functions.iter().enumerate().map(test).collect()
}

pub fn test(context: &mut Context, options: &cli::Test) -> Result<i32> {
    let choice = options.choice.clone().merge(TestChoice::parse_from(&options.more));
    let job = Job::open(context, &Default::default(), &options.compile, Purpose::Test)?;
    job.build(context)?;
    let mut failed = false;
    for unit in job.units.iter().filter(|unit| unit.test && !options.no_run) {
        let products = job.products(&context.db, unit);
        let mut tests: Vec<_> =
            products.iter().flat_map(|product| tests_in(&context.db, unit, product)).collect();
        let total = tests.len();
        tests.retain(|test| choice.selects(test));
        tests.sort_by(|a, b| a.name.cmp(&b.name));
        let kind = if unit.target.kind == TargetKind::Test { "" } else { "unittests " };
        context.console.status("Running", format_args!("{kind}{}", job.shown(&unit.target.path)));
        if choice.list {
            say(&tests.iter().map(|test| format!("{}: test\n", test.name)).collect::<String>());
        } else {
            failed |= !run_suite(
                &tests,
                total - tests.len(),
                &job.graph.nodes[unit.node].package.directory,
                &choice,
            );
        }
    }
    if failed { Err(failure("some tests failed").into()) } else { Ok(0) }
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
        }
    }

    fn selects(&self, test: &Test) -> bool {
        let matches = |filter: &String| {
            if self.exact { test.name == *filter } else { test.name.contains(filter) }
        };
        (self.filters.is_empty() || self.filters.iter().any(matches))
            && !self.skip.iter().any(matches)
            && (!self.ignored || test.flags.contains(AttrFlags::IGNORE))
    }
}

fn say(text: &str) {
    let _ = anstream::stdout().write_all(text.as_bytes());
}

fn colored(color: AnsiColor, word: &str) -> String {
    let style = color.on_default();
    format!("{style}{word}{style:#}")
}

/// Runs `tests` in `directory` and reports on them. Returns whether none failed.
fn run_suite(tests: &[Test], filtered_out: usize, directory: &Path, choice: &TestChoice) -> bool {
    let started = Instant::now();
    say(&format!("\nrunning {}\n", riddle::report::count(tests.len(), "test")));
    let (mut passed, mut failures) = (0, Vec::new());
    let threads = choice.test_threads.map_or_else(rayon::current_num_threads, usize::from);
    let run = |test: &Test| match test.flags.contains(AttrFlags::IGNORE)
        && !choice.ignored
        && !choice.include_ignored
    {
        true => Verdict::Ignored,
        false => test.run(directory),
    };
    in_order(tests, threads, run, |test, verdict| {
        let word = match verdict {
            Verdict::Ignored => {
                let reason = test.message.filter(|_| !test.flags.contains(AttrFlags::SHOULD_PANIC));
                colored(
                    AnsiColor::Yellow,
                    &reason.map_or("ignored".to_owned(), |reason| format!("ignored, {reason}")),
                )
            }
            Verdict::Passed(output) => {
                passed += 1;
                say(if choice.nocapture { &output } else { "" });
                colored(AnsiColor::Green, "ok")
            }
            Verdict::Failed(output) => {
                failures.push((&test.name, output));
                colored(AnsiColor::Red, "FAILED")
            }
        };
        let note =
            if test.flags.contains(AttrFlags::SHOULD_PANIC) { " - should panic" } else { "" };
        say(&format!("test {}{note} ... {word}\n", test.name));
    });
    if !failures.is_empty() {
        let outputs: String = failures
            .iter()
            .map(|(name, output)| format!("---- {name} stdout ----\n{output}\n"))
            .collect();
        let names: String = failures.iter().map(|(name, _)| format!("    {name}\n")).collect();
        say(&format!("\nfailures:\n\n{outputs}\nfailures:\n{names}"));
    }
    let result = if failures.is_empty() {
        colored(AnsiColor::Green, "ok")
    } else {
        colored(AnsiColor::Red, "FAILED")
    };
    let (failed, seconds) = (failures.len(), started.elapsed().as_secs_f64());
    let ignored = tests.len() - passed - failed;
    say(&format!("\ntest result: {result}. {passed} passed; {failed} failed; {ignored} ignored; "));
    say(&format!("{filtered_out} filtered out; finished in {seconds:.2}s\n\n"));
    failed == 0
}

/// Runs `tests` on several threads, and hands each verdict over as soon as all before it are in.
fn in_order<'a>(
    tests: &'a [Test<'a>],
    threads: usize,
    run: impl Fn(&Test) -> Verdict + Sync,
    mut take: impl FnMut(&'a Test, Verdict),
) {
    let (next, run, (sender, receiver)) = (&AtomicUsize::new(0), &run, mpsc::channel());
    std::thread::scope(|scope| {
        for sender in vec![sender; threads.min(tests.len())] {
            let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            let report = move |index| sender.send((index, run(tests.get(index)?))).ok();
            scope.spawn(move || indices.map_while(report).count());
        }
        let mut early = BTreeMap::new();
        for (due, test) in tests.iter().enumerate() {
            while !early.contains_key(&due) {
                match receiver.recv_timeout(PATIENCE) {
                    Ok((index, verdict)) => _ = early.insert(index, verdict),
                    Err(mpsc::RecvTimeoutError::Timeout) => {
                        say(&format!(
                            "test {} has been running for over {} seconds\n",
                            test.name,
                            PATIENCE.as_secs()
                        ));
                    }
                    Err(mpsc::RecvTimeoutError::Disconnected) => return,
                }
            }
            early.remove(&due).into_iter().for_each(|verdict| take(test, verdict));
        }
    });
}

impl Test<'_> {
    fn run(&self, directory: &Path) -> Verdict {
        let mut command = Command::new(self.program);
        command
            .current_dir(directory)
            .stdin(Stdio::null())
            .envs(self.index.map(|index| ("RIDDLE_TEST", index.to_string())));
        let Output { status, stdout, stderr } = match command.output() {
            Ok(output) => output,
            Err(cause) => {
                return Verdict::Failed(format!("note: the test could not be started: {cause}\n"));
            }
        };
        let stderr = String::from_utf8_lossy(&stderr);
        let output = String::from_utf8_lossy(&stdout).into_owned() + &stderr;
        // The message follows the line that says where the panic happened.
        let panic =
            stderr.split_once("' panicked at ").filter(|_| status.code() == Some(PANIC_STATUS));
        let panic = panic.map(|(_, rest)| rest.split_once('\n').map_or("", |(_, message)| message));
        let note = match (self.flags.contains(AttrFlags::SHOULD_PANIC), panic) {
            (false, _) if status.success() => return Verdict::Passed(output),
            (false, Some(_)) => return Verdict::Failed(output),
            (true, Some(message)) => {
                match self.message.filter(|expected| !message.contains(expected.as_str())) {
                    Some(expected) => format!("the panic message does not contain {expected:?}"),
                    None => return Verdict::Passed(output),
                }
            }
            (true, None) if status.success() => "the test did not panic as expected".to_owned(),
            (_, None) => format!("the test ended with {status}"),
        };
        Verdict::Failed(format!("{output}note: {note}\n"))
    }
}
