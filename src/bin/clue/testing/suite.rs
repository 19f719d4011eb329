//! Runs the tests of one target in parallel, and reports on them as Cargo does.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use clap::builder::styling::AnsiColor;

use super::case::{Test, Verdict};
use crate::cli::TestChoice;

/// After this long with no result, the test that is awaited is named.
const PATIENCE: Duration = Duration::from_secs(60);

/// Runs or lists those of `all` that are chosen, in `directory`. Returns whether none failed.
pub fn run(all: &[Test], directory: &Path, choice: &TestChoice) -> bool {
    let tests: Vec<_> = all.iter().filter(|test| choice.selects(test)).collect();
    if choice.list {
        say(&tests.iter().map(|test| format!("{}: test\n", test.name)).collect::<String>());
        return true;
    }
    let (started, is_terse) = (Instant::now(), choice.format.as_deref() == Some("terse"));
    say(&format!("\nrunning {}\n", riddle::report::count(tests.len(), "test")));
    let mut tally = Tally { filtered_out: all.len() - tests.len(), ..Tally::default() };
    let threads = choice.test_threads.map_or_else(rayon::current_num_threads, usize::from);
    let run = |test: &Test| if choice.runs(test) { test.run(directory) } else { Verdict::Ignored };
    in_order(&tests, threads, run, |test, verdict| {
        if let Verdict::Passed(output) = &verdict
            && choice.nocapture
        {
            say(output);
        }
        say(&progress(test, &verdict, is_terse));
        match verdict {
            Verdict::Ignored => tally.ignored += 1,
            Verdict::Passed(_) => tally.passed += 1,
            Verdict::Failed(output) => tally.failures.push((&test.name, output)),
        }
    });
    say(&tally.summary(started.elapsed()));
    tally.failures.is_empty()
}

fn progress(test: &Test, verdict: &Verdict, is_terse: bool) -> String {
    let (color, mark, word) = match verdict {
        Verdict::Ignored => (AnsiColor::Yellow, "i", "ignored"),
        Verdict::Passed(_) => (AnsiColor::Green, ".", "ok"),
        Verdict::Failed(_) => (AnsiColor::Red, "F", "FAILED"),
    };
    if is_terse {
        return colored(color, mark);
    }
    let reason = test.message.filter(|_| matches!(verdict, Verdict::Ignored) && !test.should_panic);
    let word = reason.map_or(word.to_owned(), |reason| format!("{word}, {reason}"));
    let note = if test.should_panic { " - should panic" } else { "" };
    format!("test {}{note} ... {}\n", test.name, colored(color, &word))
}

#[derive(Default)]
struct Tally<'a> {
    passed: usize,
    ignored: usize,
    filtered_out: usize,
    /// Each name, with what the test printed.
    failures: Vec<(&'a str, String)>,
}

impl Tally<'_> {
    fn summary(&self, time: Duration) -> String {
        let Self { passed, ignored, filtered_out, failures } = self;
        let (mut details, mut result) = (String::new(), colored(AnsiColor::Green, "ok"));
        if !failures.is_empty() {
            let output = |(name, output): &(_, _)| format!("---- {name} stdout ----\n{output}\n");
            let outputs: String = failures.iter().map(output).collect();
            let names: String = failures.iter().map(|(name, _)| format!("    {name}\n")).collect();
            details = format!("\nfailures:\n\n{outputs}\nfailures:\n{names}");
            result = colored(AnsiColor::Red, "FAILED");
        }
        let (failed, seconds) = (failures.len(), time.as_secs_f64());
        format!(
            "{details}\ntest result: {result}. {passed} passed; {failed} failed; {ignored} ignored; \
             {filtered_out} filtered out; finished in {seconds:.2}s\n\n"
        )
    }
}

fn say(text: &str) {
    let mut stdout = anstream::stdout();
    let _ = stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush());
}

fn colored(color: AnsiColor, word: &str) -> String {
    let style = color.on_default();
    format!("{style}{word}{style:#}")
}

/// Runs `tests` on several threads, and hands each verdict over as soon as all before it are in.
fn in_order<'a>(
    tests: &[&'a Test],
    threads: usize,
    run: impl Fn(&Test) -> Verdict + Sync,
    mut take: impl FnMut(&'a Test, Verdict),
) {
    let (next, run, (sender, receiver)) = (&AtomicUsize::new(0), &run, mpsc::channel());
    std::thread::scope(|scope| {
        for sender in vec![sender; threads.min(tests.len())] {
            let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            let report = move |index| sender.send((index, run(*tests.get(index)?))).ok();
            scope.spawn(move || indices.map_while(report).count());
        }
        let mut early = BTreeMap::new();
        for (due, &test) in tests.iter().enumerate() {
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
