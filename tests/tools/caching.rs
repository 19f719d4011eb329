//! The cache and the built-in linker, from the outside.

use std::fs;
use std::process::{Command, Stdio};
use std::time::Instant;

use crate::sandbox::{HELLO, Sandbox};

/// Enough functions for several units.
fn large_program() -> String {
    let function = |n| {
        format!(
            "#[inline(never)] fun f{n}(x: u64) -> String {{ (0..x).map([y -> format!(\"{{}}\", y * {n})]).collect() }}\n"
        )
    };
    let calls: String = (0..100).map(|n| format!("total += f{n}(2).len();")).collect();
    (0..100).map(function).collect::<String>()
        + &format!("fun main() {{ let mut total = 0; {calls} println!(\"{{total}}\"); }}")
}

#[test]
fn the_executable_is_the_same_for_any_number_of_threads() {
    let sandbox = Sandbox::new(&[("a.rid", &large_program())]);
    sandbox.ok("RIDDLE_CACHE_LIMIT=0 riddlec a.rid -j1 -o one");
    assert!(!sandbox.path(".home").exists());
    sandbox.ok("riddlec a.rid -j7 -o seven");
    sandbox.ok("./seven").prints("290\n");
    assert!(fs::read(sandbox.path("one")).unwrap() == fs::read(sandbox.path("seven")).unwrap());
}

#[test]
fn diagnostics_are_the_same_for_any_number_of_threads() {
    let faults = [
        "let _: bool = n;",
        "let s = String::new(); drop(s); drop(s);",
        "let r = &n; n += 1; _ = *r;",
    ];
    let function =
        |n: usize| format!("fun f{n}(mut n: u8) {{ f{}(n); {} }}\n", (n + 1) % 90, faults[n % 3]);
    let sandbox = Sandbox::new(&[("a.rid", &(0..90).map(function).collect::<String>())]);
    let [one, seven] = [1, 7].map(|jobs| {
        let command = format!("RIDDLE_CACHE_LIMIT=0 riddlec a.rid -j{jobs}");
        String::from_utf8(sandbox.command(&command).output().unwrap().stderr).unwrap()
    });
    assert_eq!(one.matches("error[").count(), 90);
    assert_eq!(one, seven);
}

#[test]
fn an_edit_is_seen_though_the_file_keeps_its_time_and_size() {
    let sandbox = Sandbox::new(&[("a.rid", HELLO)]);
    let time = fs::metadata(sandbox.path("a.rid")).unwrap().modified().unwrap();
    for word in ["hello", "again", "hello"] {
        sandbox.write(&[("a.rid", &HELLO.replace("hello", word))]);
        fs::File::open(sandbox.path("a.rid")).unwrap().set_modified(time).unwrap();
        sandbox.ok("riddlec a.rid -o a");
        sandbox.ok("./a").prints(&format!("{word}\n"));
    }
}

/// The clock only spreads the kills over a build; any timing must pass.
#[test]
fn a_killed_build_leaves_the_old_program_or_the_new() {
    const KILLS: u32 = 8;
    // Another attribute on the file needs a whole build, and the same one only a patch.
    let version = |n: u32| {
        let lint = ["unused", "dead_code"][n as usize / 2 % 2];
        format!("#![allow({lint})]\n{}", HELLO.replace("hello", &n.to_string()))
    };
    let sandbox = Sandbox::new(&[("a.rid", HELLO)]);
    sandbox.ok("riddlec a.rid -o a");
    sandbox.write(&[("a.rid", &version(0))]);
    let start = Instant::now();
    sandbox.ok("riddlec a.rid -o a");
    let duration = start.elapsed();
    for n in 1..=KILLS {
        sandbox.write(&[("a.rid", &version(n))]);
        let mut build = sandbox.command("riddlec a.rid -o a").spawn().unwrap();
        // Files are written in the second half.
        std::thread::sleep(duration * (KILLS + n) / (2 * KILLS));
        build.kill().unwrap();
        build.wait().unwrap();
        let left = String::from_utf8(sandbox.command("./a").output().unwrap().stdout).unwrap();
        assert!([n - 1, n].contains(&left.trim().parse().unwrap()), "{left} after edit {n}");
        sandbox.ok("riddlec a.rid -o a");
        sandbox.ok("./a").prints(&format!("{n}\n"));
    }
}

#[test]
fn a_debug_build_needs_no_c_tools_and_a_patch_also_links_with_them() {
    let sandbox = Sandbox::new(&[("a.rid", HELLO)]);
    sandbox.ok("PATH=/nowhere riddlec a.rid -o a");
    sandbox.ok("./a").prints("hello\n");
    sandbox.ok("CC=cc riddlec a.rid -o a");
    sandbox.write(&[("a.rid", &HELLO.replace("hello", "again"))]);
    sandbox.ok("CC=cc riddlec a.rid -o a --time-passes").says("load objects");
    sandbox.ok("./a").prints("again\n");
}

#[test]
fn c_units_are_compiled_once_by_a_command_that_names_no_directory() {
    let logger = "#!/bin/sh\necho \"$@\" >> \"$(dirname \"$0\")/log\"\nexec cc \"$@\"\n";
    let sandbox =
        Sandbox::new(&[("first/a.rid", HELLO), ("second/a.rid", HELLO), ("logger", logger)]);
    let compiler = format!(
        "CC={}",
        shlex::try_quote(&format!("sh '{}'", sandbox.path("logger").display())).unwrap()
    );
    let compilations = || {
        sandbox
            .read("log")
            .lines()
            .filter(|line| line.contains(" -c "))
            .map(str::to_owned)
            .collect::<Vec<_>>()
    };
    sandbox.ok(&format!("cd first && {compiler} riddlec -O a.rid -o a"));
    let first = compilations();
    assert!(!first.is_empty() && first.iter().all(|line| !line.contains('/')), "{first:?}");
    sandbox.ok(&format!("cd second && {compiler} riddlec -O a.rid -o a"));
    assert_eq!(compilations(), first);
    sandbox.ok("second/a").prints("hello\n");
}

#[test]
fn builds_may_share_the_cache_and_be_killed() {
    let sandbox = Sandbox::new(&[("a.rid", HELLO)]);
    let start = |n| {
        sandbox.command(&format!("riddlec a.rid -o a{n}")).stderr(Stdio::null()).spawn().unwrap()
    };
    let [mut killed, mut first, mut second] = [0, 1, 2].map(start);
    while !sandbox.path(".home/cache").exists() && killed.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    killed.kill().unwrap();
    killed.wait().unwrap();
    assert!(first.wait().unwrap().success() && second.wait().unwrap().success());
    sandbox.ok("riddlec a.rid -o a0");
    (0..3).for_each(|n| _ = sandbox.ok(&format!("./a{n}")).prints("hello\n"));
}

#[test]
fn the_oldest_entries_go_when_the_cache_is_full() {
    let (old, foreign) = (format!(".home/cache/{:032x}", 1), ".home/cache/notes.txt");
    let sandbox =
        Sandbox::new(&[("a.rid", HELLO), (&old, &"x".repeat(2 << 20)), (foreign, "mine")]);
    sandbox.ok("RIDDLE_CACHE_LIMIT=1 riddlec a.rid -o a");
    assert!(!sandbox.path(&old).exists() && sandbox.path(foreign).exists());
}

#[test]
fn a_second_checkout_compiles_no_c_under_ccache() {
    if Command::new("ccache").arg("--version").output().is_err() {
        return eprintln!("skipped: `ccache` is not installed");
    }
    let sandbox = Sandbox::new(&[("one/a.rid", HELLO), ("two/a.rid", HELLO)]);
    let [first, second] = ["one", "two"].map(|checkout| {
        let line =
            format!("cd {checkout} && RIDDLE_CACHE_LIMIT=0 'CC=ccache cc' riddlec -O a.rid -o a");
        let log = format!("{checkout}.log");
        let mut build = sandbox.command(&line);
        build.env("CCACHE_DIR", sandbox.path("ccache")).env("CCACHE_STATSLOG", sandbox.path(&log));
        assert!(build.status().unwrap().success());
        sandbox.read(&log).contains("\ncache_miss\n")
    });
    assert!(first && !second);
    sandbox.ok("./two/a").prints("hello\n");
}
