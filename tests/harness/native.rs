//! What other tools make of the compiler's output: a debugger, a C compiler, and C callers.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use libtest_mimic::{Failed, Trial};

use crate::process::{Outcome, Scratch, execute, limited, riddlec};

const STRICT_C: [&str; 4] = ["-std=c11", "-pedantic-errors", "-O2", "-ffp-contract=off"];

pub fn trials() -> Vec<Trial> {
    let mut trials = vec![
        Trial::test("native/strict C", strict_c),
        Trial::test("native/no collector", no_collector),
        Trial::test("native/runtime interface", runtime_interface),
    ];
    for backend in ["cranelift", "c", "llvm"] {
        let name = |what| format!("native/{what} [{backend}]");
        let debugger = Trial::test(name("debugger"), move || debugger(backend));
        let backtrace = Trial::test(name("backtrace"), move || backtrace(backend));
        trials.push(debugger.with_ignored_flag(!has_backend(backend) || !is_installed("gdb")));
        trials.push(backtrace.with_ignored_flag(!has_backend(backend)));
    }
    trials
}

/// Whether there is a C header, or else a program, of this name.
pub fn is_installed(name: &str) -> bool {
    let programs = std::env::var_os("PATH").unwrap_or_default();
    let headers = ["/usr/include", "/usr/local/include"].map(PathBuf::from);
    std::env::split_paths(&programs).chain(headers).any(|directory| directory.join(name).is_file())
}

pub fn has_backend(name: &str) -> bool {
    let versioned = || (15..=30).any(|version| is_installed(&format!("clang-{version}")));
    !name.ends_with("llvm") || is_installed("clang") || versioned()
}

/// A directory to build and run things in.
struct Workshop(Scratch);

impl Workshop {
    /// With copies of these files from `tests/runtime/`.
    fn with(files: &[&str]) -> Result<Self, Failed> {
        let scratch = Scratch::new()?;
        for file in files.iter().map(|file| Path::new("tests/runtime").join(file)) {
            std::fs::copy(&file, scratch.path().join(file.file_name().ok_or("no name")?))?;
        }
        Ok(Self(scratch))
    }

    fn run(&self, command: &mut Command, status: i32) -> Result<Outcome, Failed> {
        let who = format!("{command:?}");
        execute(command.current_dir(&self.0))?.expect_status(&who, status)
    }

    fn riddlec(&self, args: &[&str]) -> Result<(), Failed> {
        self.run(riddlec().args(args), 0).map(drop)
    }

    /// Builds `./program` from a C file and the built-in runtime.
    fn link_with_runtime(&self, source: impl AsRef<OsStr>, riddle: &str) -> Result<(), Failed> {
        self.riddlec(&[riddle, "--emit", "runtime", "-o", "libriddle_runtime.a"])?;
        let rest = ["libriddle_runtime.a", "-lm", "-lpthread", "-o", "program"];
        self.run(limited("cc").args(STRICT_C).arg(source).args(rest), 0).map(drop)
    }
}

/// Each of `parts` occurs in `text`, after the one before.
fn expect_in_order(text: &str, parts: &[&str]) -> Result<(), Failed> {
    let rest_after = |rest: &'_ str, part: &str| rest.find(part).map(|at| at + part.len());
    let mut start = 0;
    for part in parts {
        start +=
            rest_after(&text[start..], part).ok_or(format!("{part:?} is missing from\n{text}"))?;
    }
    Ok(())
}

fn debugger(backend: &str) -> Result<(), Failed> {
    let workshop = Workshop::with(&["auxiliary/frames.rid"])?;
    workshop.riddlec(&["frames.rid", "--backend", backend, "-o", "program"])?;
    let commands = ["break frames.rid:11", "run", "backtrace", "next", "step", "backtrace"];
    let commands = [&commands[..], &["break frames.rid:31"]].concat();
    let mut gdb = limited("gdb");
    gdb.args(["-nx", "-batch"]).args(commands.iter().flat_map(|it| ["-ex", it])).arg("./program");
    let session = workshop.run(&mut gdb, 0)?.stdout;
    expect_in_order(&session, &["Breakpoint 2 at", "frames.rid, line 31."])?;
    // C cannot say that code was inlined, so there only the lines and the real frames show.
    if backend == "c" {
        return expect_in_order(
            &session,
            &["Breakpoint 1,", "frames.rid:11", "frames.rid:25", "\n13\t"],
        );
    }
    let stopped = ["Breakpoint 1, Counter::tick ()", "frames.rid:11"];
    let callers = ["count_down ()", "frames.rid:20", "main ()", "frames.rid:25"];
    let stepped =
        ["\n12\t", "#0  check ()", "frames.rid:5", "#1  Counter::tick ()", "frames.rid:12"];
    expect_in_order(&session, &[&stopped[..], &callers, &stepped].concat())
}

fn backtrace(backend: &str) -> Result<(), Failed> {
    let workshop = Workshop::with(&["auxiliary/frames.rid"])?;
    workshop.riddlec(&["frames.rid", "--backend", backend, "-o", "program"])?;
    let quiet = workshop.run(limited("./program").env_remove("RIDDLE_BACKTRACE"), 101)?;
    if quiet.stderr.contains("count_down") {
        return Err("a backtrace was printed unasked".into());
    }
    let asked = workshop.run(limited("./program").env("RIDDLE_BACKTRACE", "1"), 101)?;
    if backend != "c" {
        expect_in_order(
            &asked.stderr,
            &["check\n", "frames.rid:5", "Counter::tick\n", "frames.rid:12"],
        )?;
    }
    let frames = ["stack backtrace:", "frames.rid:5", "count_down\n", "frames.rid:21", "main\n"];
    expect_in_order(&asked.stderr, &frames)
}

/// One C file and the runtime's archive make a program, with no extension that needs a flag.
fn strict_c() -> Result<(), Failed> {
    let workshop = Workshop::with(&["operations.rid", "operations.stdout"])?;
    workshop.riddlec(&["operations.rid", "-O", "--backend", "c", "-o", "program.c"])?;
    workshop.link_with_runtime("program.c", "operations.rid")?;
    let expected = std::fs::read_to_string(workshop.0.path().join("operations.stdout"))?;
    crate::case::same(
        "wrong output",
        &expected,
        &workshop.run(&mut limited("./program"), 0)?.stdout,
    )
}

fn no_collector() -> Result<(), Failed> {
    let workshop = Workshop::with(&["../threads/channels.rid"])?;
    for output in [&["-o", "program"][..], &["--backend", "c", "-o", "program.c"]] {
        workshop.riddlec(&[&["channels.rid", "--no-gc"], output].concat())?;
        let bytes = std::fs::read(workshop.0.path().join(output[output.len() - 1]))?;
        let names = |name: &[u8]| bytes.windows(name.len()).any(|part| part == name);
        if names(b"rgc_") || !names(b"riddle_alloc") {
            return Err(format!("the output of {output:?} names the wrong allocator").into());
        }
    }
    Ok(())
}

fn runtime_interface() -> Result<(), Failed> {
    let workshop = Workshop::with(&["auxiliary/frames.rid", "auxiliary/interface.c"])?;
    workshop.link_with_runtime("interface.c", "frames.rid")?;
    workshop.run(&mut limited("./program"), 0)?;
    let stressed = workshop
        .run(limited("./program").envs([("RGC_STRESS", "1"), ("RGC_DEBUG_STATS", "1")]), 0)?;
    expect_in_order(&stressed.stderr, &["collection 1 ", "pause ", " ms, live ", " bytes, heap "])?;
    let refused = workshop.run(limited("./program").env("RGC_MAX_HEAP", "lots"), 101)?;
    expect_in_order(&refused.stderr, &["RGC_MAX_HEAP must be a size"])
}
