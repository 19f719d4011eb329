//! Lists the sources of `std` for embedding, and hashes those of the compiler for its cache.
//!
//! A development build embeds nothing and reads them from the repository, so that editing the
//! library rebuilds no Rust.

use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs};

/// The crates whose code decides what the cache holds.
const STAGES: &str = "base borrow codegen diagnostics doc driver eval hir infer link lir lower mir mono query runtime syntax types";

fn main() {
    let variable = |name| env::var_os(name).expect("cargo sets this variable");
    let root = Path::new(&variable("CARGO_MANIFEST_DIR")).join("../../std");
    let root = root.canonicalize().expect("the repository holds `std`");
    let mut hashed: Vec<_> =
        STAGES.split(' ').map(|name| root.join("../crates").join(name)).collect();
    hashed.push(root.join("../Cargo.toml"));
    let source = if variable("PROFILE") == "release" {
        hashed.push(root.clone());
        let mut files = Vec::new();
        collect(&root, &mut files);
        let name =
            |path: &PathBuf| path.strip_prefix(&root).unwrap().to_string_lossy().into_owned();
        files.retain(|path| path.extension().is_some_and(|extension| extension == "rid"));
        files.sort_by_key(name);
        let entries =
            files.iter().map(|path| format!("({:?}, include_str!({path:?})),\n", name(path)));
        format!("Library::Embedded(&[\n{}])", entries.collect::<String>())
    } else {
        format!("Library::Directory({root:?}.into())")
    };
    fs::write(Path::new(&variable("OUT_DIR")).join("library.rs"), source)
        .expect("OUT_DIR is writable");
    println!("cargo::rustc-env=RIDDLE_COMPILER_HASH={:016x}", hash(&hashed));
}

fn hash(paths: &[PathBuf]) -> u64 {
    let (mut files, mut hasher) = (Vec::new(), DefaultHasher::new());
    for path in paths {
        println!("cargo::rerun-if-changed={}", path.display());
        collect(path, &mut files);
    }
    files.sort();
    files.iter().for_each(|file| hasher.write(&fs::read(file).expect("the sources are readable")));
    hasher.finish()
}

fn collect(path: &Path, files: &mut Vec<PathBuf>) {
    match fs::read_dir(path) {
        Ok(entries) => entries.flatten().for_each(|entry| collect(&entry.path(), files)),
        Err(_) => files.extend(path.is_file().then(|| path.to_owned())),
    }
}
