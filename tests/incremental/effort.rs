//! Which edits a fresh process can patch, and which need a whole build.

use riddle_driver::Effort::{Fresh, Patch, Whole};

use crate::project::Project;

const MAIN: &str = r#"mod text;
fun main() {
    let own = String::from("own");
    println!("{} {} {}", text::pick(&own), text::twice(21), text::LIMIT);
}
"#;

const TEXT: &str = r#"pub const LIMIT: u32 = 1;
pub fun pick(given: &str) -> &str { "fixed" }
pub fun twice(n: i32) -> i32 { n * 2 }
"#;

fn built() -> Project {
    let project =
        Project::new(&[("main.rid", MAIN), ("text.rid", &TEXT.replace("given", "_given"))]);
    project.expect(Whole, "fixed 42 1\n");
    project
}

#[test]
fn nothing_is_compiled_when_nothing_has_changed() {
    let project = built();
    project.expect(Fresh, "fixed 42 1\n");
    std::fs::remove_file(project.executable()).unwrap();
    project.expect(Fresh, "fixed 42 1\n");
    std::fs::write(project.executable(), "#!/bin/sh\necho other\n").unwrap();
    project.expect(Fresh, "fixed 42 1\n");
}

#[test]
fn a_body_is_patched_into_the_callers_that_inlined_it() {
    let project = built();
    project.replace("text.rid", "n * 2", "n * 3");
    project.expect(Patch, "fixed 63 1\n");
    project.expect(Fresh, "fixed 63 1\n");
    project.replace("main.rid", "twice(21)", "twice([1, 2].iter().map([n -> n + 1]).sum())");
    project.expect(Patch, "fixed 15 1\n");
}

#[test]
fn what_other_files_can_see_is_patched_into_them() {
    let project = built();
    project.replace("text.rid", "{ \"fixed\" }", "{ _given }");
    project.expect(Patch, "own 42 1\n");
    project.replace("text.rid", "u32 = 1", "u32 = 2");
    project.expect(Patch, "own 42 2\n");
    project.replace(
        "text.rid",
        "(n: i32) -> i32 { n * 2 }",
        "(n: u8) -> u8 { n.wrapping_mul(20) }",
    );
    project.expect(Patch, "own 164 2\n");
    project.write("more.rid", "pub const LIMIT: char = 'x';");
    project.replace("main.rid", "mod text;", "mod text; mod more;");
    project.replace("main.rid", "text::LIMIT", "more::LIMIT");
    project.expect(Patch, "own 164 x\n");
}

#[test]
fn what_any_code_may_see_needs_a_whole_build() {
    let project = built();
    project.replace("text.rid", "pub const", "#![deny(heap_promotion)]\npub const");
    project.expect(Whole, "fixed 42 1\n");
    let from = "pub struct Own; impl From<Own> for u8 { fun from(_: Own) -> u8 { 0 } }\npub const";
    project.replace("text.rid", "pub const", from);
    project.expect(Whole, "fixed 42 1\n");
}

#[test]
fn a_type_error_and_its_repair_are_patches() {
    let project = built();
    project.replace("text.rid", "fun twice", "fun double");
    let (effort, outcome) = project.build();
    assert_eq!((effort, outcome.output), (Patch, None));
    assert!(matches!(&outcome.diagnostics[..], [error] if error.contains("main.rid:4:")));
    project.replace("main.rid", "twice(21)", "double(22)");
    project.expect(Patch, "fixed 44 1\n");
}

#[test]
fn a_borrow_error_is_explained_as_in_a_whole_build() {
    let project = built();
    project.replace("text.rid", "{ \"fixed\" }", "{ _given }");
    assert_eq!(project.check().0, Whole);
    project.replace(
        "main.rid",
        "    println!",
        "let held = text::pick(&own); drop(own); held.len();\n//",
    );
    let (effort, outcome) = project.check();
    assert_eq!(effort, Patch);
    assert!(
        matches!(&outcome.diagnostics[..], [error] if error.contains("in `pick`")),
        "{outcome:?}"
    );
    std::fs::remove_dir_all(project.cache_directory()).unwrap();
    assert_eq!(project.check(), (Whole, outcome));
}

#[test]
fn a_flow_that_only_a_stored_cycle_keeps_is_no_error() {
    let main = "fun ping(text: &str, n: u8) -> &str { if n == 0 { text } else { pong(text, n) } }
fun pong(text: &str, n: u8) -> &str { ping(text, n - 1) }
fun main() { let own = String::new(); let held = ping(&own, 1); println!(\"{held}\"); }";
    let project = Project::new(&[("main.rid", main)]);
    project.expect(Whole, "\n");
    project.replace("main.rid", "{ text }", "{ \"fixed\" }");
    project.replace("main.rid", "println!", "drop(own); println!");
    assert_eq!(project.build().1.output.as_deref(), Some("fixed\n"));
}

#[test]
fn a_fault_of_one_instance_is_found_though_its_caller_is_unchanged() {
    let main = "mod lend; fun main() { lend::give(std::rc::Rc::new(1)); }";
    let lend = "pub fun give<T>(_value: T) -> Option<&T> { None }";
    let project = Project::new(&[("main.rid", main), ("lend.rid", lend)]);
    project.expect(Whole, "");
    project.replace("lend.rid", "None", "Some(&_value)");
    let outcome = project.check().1;
    assert!(
        matches!(&outcome.diagnostics[..], [error] if error.contains("main.rid:1:")),
        "{outcome:?}"
    );
    assert_eq!(project.build().1, outcome);
}

#[test]
fn a_comment_moves_panics_and_warnings() {
    let project = built();
    project.replace("text.rid", "n * 2", "let idle = 0; n * i32::MAX");
    let before = project.build().1;
    project.replace("text.rid", "pub const", "// Two\n// lines.\npub const");
    let (effort, after) = project.build();
    assert_eq!(effort, Patch);
    for (outcome, line) in [(before, "text.rid:3:"), (after, "text.rid:5:")] {
        assert!(outcome.output.as_ref().unwrap().contains(line), "{outcome:?}");
        assert!(
            matches!(&outcome.diagnostics[..], [warning] if warning.contains(line)),
            "{outcome:?}"
        );
    }
}

#[test]
fn included_text_is_an_input_even_if_it_is_a_module() {
    let main = r#"mod text; fun main() { print!("{}{}", include_str!("note.txt"), include_str!("text.rid")); }"#;
    let project = Project::new(&[("main.rid", main), ("text.rid", "// a\n"), ("note.txt", "1")]);
    project.expect(Whole, "1// a\n");
    project.write("note.txt", "2");
    project.expect(Whole, "2// a\n");
    project.write("text.rid", "// b\n");
    project.expect(Whole, "2// b\n");
}

#[test]
fn checking_alone_is_patched_too() {
    let project = built();
    assert_eq!(project.check().0, Whole);
    assert_eq!(project.check().0, Fresh);
    project.replace("main.rid", "text::twice(21)", "21");
    let (effort, outcome) = project.check();
    assert_eq!(effort, Patch);
    assert!(outcome.diagnostics[0].contains("`twice` is never used"), "{outcome:?}");
}
