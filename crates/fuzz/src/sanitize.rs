//! Compiles the C that is generated for each test program with warnings as errors, and runs it under
//! the address and undefined-behaviour sanitizers while the collector runs at every allocation.

use std::fs::File;
use std::io;
use std::path::Path;

use crate::mutation::programs;
use crate::tools::finish;
use crate::{Finding, Report, Tools};

const STRICT: &[&str] = &[
    "-std=c11",
    "-Wall",
    "-Werror",
    "-O2",
    "-fsanitize=address,undefined",
    "-fno-sanitize-recover=all",
];
/// The collector finds roots on the real stack, and frees nothing at exit.
const SANITIZER_OPTIONS: &str = "detect_stack_use_after_return=0:detect_leaks=0";
/// A case with one of these needs more than the one command.
const SPECIAL: &[&str] = &["//@ flags:", "//@ exit:", "//@ args:", "//@ heavy"];

/// Tries each program under `corpus` that has a `.stdout` file, with each of the C `compilers`.
pub fn sanitize(tools: &Tools, corpus: &Path, compilers: &[String]) -> io::Result<Report> {
    let runtime = tools.tool("riddlec", &["--emit", "runtime", "-o", "."])?;
    if !runtime.succeeded() {
        return Err(runtime.error("riddlec --emit runtime"));
    }
    let mut report = Report::default();
    for program in programs(corpus)? {
        let source = std::fs::read_to_string(&program).unwrap_or_default();
        let Ok(expected) = std::fs::read_to_string(program.with_extension("stdout")) else {
            continue;
        };
        if SPECIAL.iter().any(|mark| source.contains(mark)) {
            report.count("skipped for their options");
            continue;
        }
        for compiler in compilers {
            match try_program(tools, &program, compiler, &expected)? {
                None => report.count(&format!("clean with {compiler}")),
                Some(fault) => {
                    let origin = format!("{} with {compiler}", program.display());
                    report.findings.push(Finding { origin, fault, input: String::new() });
                }
            }
        }
    }
    Ok(report)
}

fn try_program(
    tools: &Tools,
    program: &Path,
    compiler: &str,
    expected: &str,
) -> io::Result<Option<String>> {
    let mut outcome =
        tools.tool("riddlec", &[&program.to_string_lossy(), "--backend", "c", "-o", "case.c"])?;
    if outcome.succeeded() {
        let files = ["case.c", "libriddle_runtime.a", "-lm", "-pthread", "-o", "case"];
        outcome = tools.run(compiler, &[STRICT, &files].concat(), &[])?;
    }
    if outcome.succeeded() {
        let mut command = tools.command("./case");
        if let Ok(input) = File::open(program.with_extension("stdin")) {
            command.stdin(input);
        }
        outcome = finish(command.env("RGC_STRESS", "1").env("ASAN_OPTIONS", SANITIZER_OPTIONS))?;
    }
    Ok(match outcome.succeeded() {
        false => Some(outcome.summary()),
        true => (outcome.stdout != expected).then(|| "it prints something else".to_owned()),
    })
}
