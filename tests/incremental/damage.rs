//! A cache that is damaged, or cannot be written, costs time and nothing else.

use std::fs;

use riddle_driver::Effort;

use crate::project::Project;

const MAIN: &str = "fun main() { println!(\"{}\", 100); }";

#[test]
fn any_entry_may_be_cut_short_altered_or_swapped() {
    let project = Project::new(&[("main.rid", MAIN)]);
    project.expect(Effort::Whole, "100\n");
    let paths = fs::read_dir(project.cache_directory()).unwrap().map(|entry| entry.unwrap().path());
    let entries: Vec<_> = paths.map(|path| (fs::read(&path).unwrap(), path)).collect();
    assert!(entries.len() >= 5, "two objects and three records");
    for (index, (bytes, path)) in entries.iter().enumerate() {
        entries.iter().for_each(|(bytes, path)| fs::write(path, bytes).unwrap());
        let mut damaged = bytes.clone();
        match index % 3 {
            0 => damaged.truncate(bytes.len() / 2),
            1 => damaged[bytes.len() / 2] ^= 1,
            _ => damaged.clone_from(&entries[index - 1].0),
        }
        fs::write(path, damaged).unwrap();
        project.write("main.rid", &MAIN.replace("100", &index.to_string()));
        assert_eq!(project.build().1.output, Some(format!("{index}\n")));
    }
}

#[test]
fn the_program_is_the_same_without_a_cache() {
    let project = Project::new(&[("main.rid", MAIN)]);
    project.expect(Effort::Whole, "100\n");
    let cached = fs::read(project.executable()).unwrap();
    fs::remove_dir_all(project.cache_directory()).unwrap();
    fs::write(project.cache_directory(), "a file is in the way").unwrap();
    project.expect(Effort::Whole, "100\n");
    assert!(cached == fs::read(project.executable()).unwrap());
}
