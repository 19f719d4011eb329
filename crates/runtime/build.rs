//! Compiles each root in `native/` into an archive that holds one optimised object.

use std::env;
use std::path::Path;
use std::process::Command;

const ROOTS: [&str; 3] = ["with_collector", "with_custom", "without_collector"];

fn main() {
    println!("cargo::rerun-if-changed=native");
    println!("cargo::rerun-if-changed=src/shape.rs");
    let (out, target) = (variable("OUT_DIR"), variable("TARGET"));
    if target != "x86_64-unknown-linux-gnu" {
        return println!("cargo::error=Riddle supports only x86-64 Linux with glibc, not {target}");
    }
    for root in ROOTS {
        // Only the object is kept, into which link-time optimisation has put the little of `core`
        // that is used. Rust's own library would add megabytes for the linker to read.
        run(Command::new(variable("RUSTC"))
            .arg(format!("native/{root}.rs"))
            .args(["--edition=2024", "--crate-type=staticlib", "--emit=obj,link"])
            .args(["--target", &target, "--out-dir", &out])
            .args(["-Copt-level=3", "-Clto=fat", "-Ccodegen-units=1", "-Cpanic=abort"])
            .args([
                "-Ctarget-cpu=x86-64-v2",
                "-Cforce-unwind-tables=yes",
                "-Crelocation-model=pic",
            ]));
        let object = Path::new(&out).join(format!("{root}.o"));
        let archiver = env::var("AR").unwrap_or_else(|_| "ar".to_owned());
        run(Command::new(archiver).arg("crsD").arg(object.with_extension("a")).arg(&object));
    }
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|error| panic!("cargo sets {name}: {error}"))
}

fn run(command: &mut Command) {
    let status = command.status().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(status.success(), "{command:?} failed");
}
