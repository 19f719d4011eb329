//! Builds a case and runs it, plainly and then with the collector under stress.

use std::fs::File;
use std::path::Path;
use std::process::Stdio;

use libtest_mimic::Failed;

use crate::case::{Case, same};
use crate::process::{Scratch, execute, limited};

pub fn run(case: &Case, profile: &str) -> Result<(), Failed> {
    let scratch = Scratch::new()?;
    let program = scratch.path().join("program");
    let flags: &[&str] = match profile {
        "debug" => &[],
        "release" => &["-O"],
        _ if let Some(backend) = profile.strip_prefix("release-") => &["-O", "--backend", backend],
        backend => &["--backend", backend],
    };
    let mut compiler = case.compiler(&scratch)?;
    if let Some(source) = case.sibling("c").filter(|source| source.exists()) {
        c_library(&source, &scratch)?;
        compiler.arg("-L").arg(scratch.path()).arg("-lcase");
    }
    execute(compiler.args(flags).arg("-o").arg(&program))?.expect_status("riddlec", 0)?;
    for stress in [false, true].into_iter().filter(|&stress| !stress || !case.has("heavy")) {
        let who = if stress { "under RGC_STRESS, the program" } else { "the program" };
        let directory = Scratch::new()?;
        let stdin = case.sibling("stdin").and_then(|path| File::open(path).ok());
        let mut command = limited(&program);
        command
            .args(case.words("args"))
            .current_dir(&directory)
            .stdin(stdin.map_or(Stdio::null(), Stdio::from));
        command.envs(case.words("env").iter().filter_map(|setting| setting.split_once('=')));
        command.envs(stress.then_some(("RGC_STRESS", "1")));
        let status = case.directives.get("exit").map_or(Ok(0), |status| status.parse())?;
        let outcome = execute(&mut command)?.expect_status(who, status)?;
        if let Some(expected) = &case.stdout {
            same(&format!("{who} printed something else"), expected, &outcome.stdout)?;
        }
        if let Some(text) =
            case.directives.get("stderr").filter(|&text| !outcome.stderr.contains(text))
        {
            return Err(format!(
                "{who} did not print {text:?} to standard error\n{}",
                outcome.stderr
            )
            .into());
        }
    }
    Ok(())
}

/// Compiles `source` into `libcase.a`.
fn c_library(source: &Path, scratch: &Scratch) -> Result<(), Failed> {
    let compile = ["-c", "-fPIC", "-o", "case.o"];
    execute(limited("cc").args(compile).arg(source).current_dir(scratch))?
        .expect_status("cc", 0)?;
    execute(limited("ar").args(["rcs", "libcase.a", "case.o"]).current_dir(scratch))?
        .expect_status("ar", 0)
        .map(drop)
}
