//! Compiles the C that is generated for each test program with warnings as errors, and runs it under
//! the address and undefined-behaviour sanitizers while the collector runs at every allocation.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use crate::tools::{Outcome, finish};
use crate::{Report, Tools, programs};

const STRICT: &[&str] = &[
    "-std=c11",
    "-Wall",
    "-Werror",
    "-O2",
    "-ffp-contract=off",
    "-fsanitize=address,undefined",
    "-fno-sanitize-recover=all",
];
/// The collector finds roots on the real stack and frees nothing at exit, and `try_reserve` may fail.
const SANITIZER_OPTIONS: &str =
    "detect_stack_use_after_return=0:detect_leaks=0:allocator_may_return_null=1";

/// A test program that is meant to be run.
struct Case {
    path: PathBuf,
    source: String,
    stdout: Option<String>,
}

impl Case {
    fn read(path: PathBuf) -> Option<Case> {
        let stdout = fs::read_to_string(path.with_extension("stdout")).ok();
        let case = Case { source: fs::read_to_string(&path).ok()?, stdout, path };
        let says_so = ["run", "exit", "profiles"].iter().any(|it| case.directive(it).is_some());
        (says_so || case.stdout.is_some()).then_some(case)
    }

    /// What follows `//@ name`.
    fn directive(&self, name: &str) -> Option<&str> {
        let rest = self.source.lines().find_map(|it| it.strip_prefix("//@ ")?.strip_prefix(name));
        rest.map(|rest| rest.trim_start_matches(':').trim())
    }

    fn words(&self, name: &str) -> Vec<String> {
        self.directive(name).and_then(shlex::split).unwrap_or_default()
    }

    /// Writes `case.c`, and the runtime beside it.
    fn generate(&self, tools: &Tools) -> io::Result<Outcome> {
        let riddlec = |flags: &[&str], output| {
            let mut command = tools.tool_command("riddlec");
            // A case may test its own file's name.
            command.current_dir(self.path.with_file_name("")).args(self.path.file_name());
            finish(command.args(self.words("flags")).args(flags).arg("-o").arg(tools.path(output)))
        };
        let runtime = riddlec(&["--emit=runtime"], "")?;
        match self.directive("profiles").is_none_or(|profiles| profiles.contains("release")) {
            _ if !runtime.succeeded() => Ok(runtime),
            true => riddlec(&["--backend=c", "-O"], "case.c"),
            false => riddlec(&["--backend=c"], "case.c"),
        }
    }

    fn build(&self, tools: &Tools, compiler: &str) -> io::Result<Outcome> {
        let mut inputs = vec!["case.c", "libriddle_runtime.a", "-lm", "-pthread"];
        // A case's own C is not sanitized: its structs match the generated scalars only in the ABI.
        let own = self.path.with_extension("c");
        if own.exists() {
            let compiled =
                tools.run(compiler, &["-c", &own.to_string_lossy(), "-o", "own.o"], &[])?;
            if !compiled.succeeded() {
                return Ok(compiled);
            }
            inputs.insert(0, "own.o");
        }
        tools.run(compiler, &[STRICT, &inputs, &["-o", "case"]].concat(), &[])
    }

    /// What goes wrong when `case.c` is built with `compiler` and run.
    fn fault(&self, tools: &Tools, compiler: &str) -> io::Result<Option<String>> {
        let built = self.build(tools, compiler)?;
        if !built.succeeded() {
            return Ok(Some(built.summary()));
        }
        let mut run = tools.command("./case");
        run.args(self.words("args")).env("ASAN_OPTIONS", SANITIZER_OPTIONS);
        run.envs(self.words("env").iter().filter_map(|setting| setting.split_once('=')));
        run.envs(self.directive("heavy").is_none().then_some(("RGC_STRESS", "1")));
        if let Ok(input) = File::open(self.path.with_extension("stdin")) {
            run.stdin(input);
        }
        let outcome = finish(&mut run)?;
        let status = self.directive("exit").map_or(Some(0), |status| status.parse().ok());
        let differs = self.stdout.as_ref().is_some_and(|it| *it != outcome.stdout);
        Ok(match outcome.status == status {
            true => differs.then(|| "it prints something else".to_owned()),
            false => Some(outcome.summary()),
        })
    }
}

/// Tries each program under `corpus` that is meant to be run, with each of the C `compilers`.
pub fn sanitize(tools: &Tools, corpus: &Path, compilers: &[String]) -> io::Result<Report> {
    let mut report = Report::default();
    for case in programs(corpus)?.into_iter().filter_map(Case::read) {
        if case.words("flags").iter().any(|flag| flag == "-l" || flag == "--runtime") {
            report.count("left out, as they link other code");
            continue;
        }
        let generated = case.generate(tools)?;
        if !generated.succeeded() {
            report.find(case.path.display(), generated.summary(), "");
            continue;
        }
        for compiler in compilers {
            match case.fault(tools, compiler)? {
                None => report.count(&format!("clean with {compiler}")),
                Some(fault) => {
                    report.find(format_args!("{} with {compiler}", case.path.display()), fault, "");
                }
            }
        }
    }
    Ok(report)
}
