//! A cache that is damaged, or cannot be written, costs time and nothing else.

use std::fs;

use riddle_driver::Effort;

use crate::project::Project;

const MAIN: &str = "fun main() { println!(\"{}\", 100); }";

/// Damages each entry in turn, and then builds the same text, and an edit of it.
fn damage_each_entry(damage: impl Fn(&mut Vec<u8>, usize, &[u8])) {
    let project = Project::new(&[("main.rid", MAIN)]);
    project.expect(Effort::Whole, "100\n");
    let paths = fs::read_dir(project.cache_directory()).unwrap().map(|entry| entry.unwrap().path());
    let entries: Vec<_> = paths.map(|path| (fs::read(&path).unwrap(), path)).collect();
    assert!(entries.len() >= 5, "two objects and three records");
    for (index, (bytes, path)) in entries.iter().enumerate() {
        let mut damaged = bytes.clone();
        damage(&mut damaged, index, &entries[(index + 1) % entries.len()].0);
        for number in ["100", "200"] {
            entries.iter().for_each(|(bytes, path)| fs::write(path, bytes).unwrap());
            fs::write(path, &damaged).unwrap();
            fs::remove_file(project.executable()).unwrap();
            project.write("main.rid", &MAIN.replace("100", number));
            assert_eq!(project.build().1.output, Some(format!("{number}\n")));
        }
    }
}

#[test]
fn any_entry_may_be_cut_short() {
    damage_each_entry(|bytes, index, _| {
        bytes.truncate([0, bytes.len() / 2, bytes.len() - 1][index % 3])
    });
}

#[test]
fn any_entry_may_be_altered_or_swapped() {
    damage_each_entry(|bytes, index, other| match bytes.len() / 2 {
        middle if index % 2 == 0 => bytes[middle] ^= 1,
        _ => *bytes = other.to_vec(),
    });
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
