//! Lists the sources of `std` for embedding.
//!
//! A development build embeds nothing and reads them from the repository, so that editing the
//! library rebuilds no Rust.

use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() {
    let variable = |name| env::var_os(name).expect("cargo sets this variable");
    let root = Path::new(&variable("CARGO_MANIFEST_DIR")).join("../../std");
    let root = root.canonicalize().expect("the repository holds `std`");
    let source = if variable("PROFILE") == "release" {
        println!("cargo::rerun-if-changed={}", root.display());
        let mut files = Vec::new();
        collect(&root, &mut files);
        let name =
            |path: &PathBuf| path.strip_prefix(&root).unwrap().to_string_lossy().into_owned();
        files.sort_by_key(name);
        let entries =
            files.iter().map(|path| format!("({:?}, include_str!({path:?})),\n", name(path)));
        format!("Library::Embedded(&[\n{}])", entries.collect::<String>())
    } else {
        println!("cargo::rerun-if-changed=build.rs");
        format!("Library::Directory({root:?}.into())")
    };
    fs::write(Path::new(&variable("OUT_DIR")).join("library.rs"), source)
        .expect("OUT_DIR is writable");
}

fn collect(directory: &Path, files: &mut Vec<PathBuf>) {
    for entry in fs::read_dir(directory).expect("`std` is readable") {
        let path = entry.expect("`std` is readable").path();
        if path.is_dir() {
            collect(&path, files);
        } else if path.extension().is_some_and(|extension| extension == "rid") {
            files.push(path);
        }
    }
}
