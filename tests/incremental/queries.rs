//! Counts the queries that an edit runs again: in a process that stays up, and in a fresh one.

use std::sync::{Arc, Mutex};

use riddle_base::{Database, Db, Package};
use riddle_driver::{CheckOptions, Effort};

use crate::project::Project;

const MAIN: &str = r#"mod text;
fun shout(word: &str) -> usize { text::pick(word).len() }
fun count() -> i32 { text::twice(2) }
fun main() { println!("{} {}", shout("a"), count()); }
"#;

const TEXT: &str = r#"pub fun pick(_given: &str) -> &str { "fixed" }
pub fun twice(n: i32) -> i32 { n * 2 }
"#;

struct Session {
    project: Project,
    db: Database,
    package: Package,
    executed: Arc<Mutex<Vec<String>>>,
}

/// How many bodies had their types inferred, their MIR built and their loans checked.
type Counts = [usize; 3];

impl Session {
    fn open(project: Project) -> Self {
        let executed = Arc::<Mutex<Vec<String>>>::default();
        let log = Arc::clone(&executed);
        let (db, package) = project.open(Some(Box::new(move |event| {
            if let salsa::EventKind::WillExecute { database_key } = event.kind {
                log.lock().unwrap().push(format!("{database_key:?}"));
            }
        })));
        Self { project, db, package, executed }
    }

    fn new() -> Self {
        let session = Self::open(Project::new(&[("main.rid", MAIN), ("text.rid", TEXT)]));
        assert!(session.check().iter().all(|&count| count >= 5));
        session
    }

    fn check(&self) -> Counts {
        let checked = riddle_driver::check(&self.db, &[self.package], &CheckOptions::default());
        assert_eq!(checked.diagnostics, []);
        self.counts()
    }

    fn counts(&self) -> Counts {
        let executed = std::mem::take(&mut *self.executed.lock().unwrap());
        ["infer_query(", "built_query(", "verdict_query("]
            .map(|name| executed.iter().filter(|it| it.starts_with(name)).count())
    }

    fn edit(&mut self, old: &str, new: &str) -> Counts {
        self.project.replace("text.rid", old, new);
        let file = <dyn Db>::file(&self.db, "text.rid".as_ref());
        assert!(self.db.reload(file));
        self.check()
    }
}

#[test]
fn a_comment_rechecks_nothing() {
    assert_eq!(
        Session::new().edit("pub fun pick", "// A remark.\n\npub  fun /* and another */ pick"),
        [0, 0, 0]
    );
}

#[test]
fn a_body_edit_rechecks_that_body() {
    assert_eq!(Session::new().edit("\"fixed\"", "let other = \"other\"; other"), [1, 1, 1]);
}

#[test]
fn a_new_summary_rechecks_the_loans_of_direct_callers() {
    assert_eq!(Session::new().edit("\"fixed\"", "_given"), [1, 1, 2]);
}

#[test]
fn a_new_signature_rechecks_its_callers() {
    assert_eq!(
        Session::new().edit("(n: i32) -> i32 { n * 2 }", "(n: u8) -> i32 { n as i32 }"),
        [2, 2, 2]
    );
}

/// A chain of functions that use nothing of `std`, so that every body that is counted is one of them.
fn chain() -> String {
    let link = |n| format!("fun link{n}(n: u8) -> u8 {{ link{}(n) }}\n", n + 1);
    let ends = "fun main() { link0(Cell::new().n); }
fun link20(n: u8) -> u8 { last(n, &n); n }
fun last(_n: u8, _given: &u8) -> &u8 { &0 }
struct Cell { n: u8 }
impl Cell { fun new() -> Cell { Cell { n: 1 } } }
";
    (0..20).map(link).collect::<String>() + ends
}

/// How many bodies a fresh process checks the loans of, after an edit to [`chain`].
fn checked_after(old: &str, new: &str) -> usize {
    checked_after_edit(Project::new(&[("main.rid", &chain())]), old, new)
}

fn checked_after_edit(project: Project, old: &str, new: &str) -> usize {
    assert_eq!(project.check().0, Effort::Whole);
    project.replace("main.rid", old, new);
    let session = Session::open(project);
    let (effort, outcome) = session.project.make_in(&session.db, session.package, false);
    assert_eq!((effort, outcome.diagnostics), (Effort::Patch, Vec::new()));
    let [inferred, _, checked] = session.counts();
    assert_eq!(inferred, checked);
    checked
}

#[test]
fn a_fresh_process_checks_only_what_can_see_an_edit() {
    assert_eq!(checked_after("fun link0", "// A remark.\nfun link0"), 0);
    assert_eq!(checked_after("link8(n) }", "link8({ n }) }"), 1);
    assert_eq!(checked_after("fun link0", "fun _added() {}\nfun link0"), 1);
    assert_eq!(checked_after("impl Cell {", "impl Cell { fun _added(&self) {}"), 1);
    assert_eq!(checked_after("link7(n: u8)", "link7(n @ _: u8)"), 2);
    assert_eq!(checked_after("{ &0 }", "{ _given }"), 2);
    assert_eq!(checked_after("{ n: u8 }", "{ pub n: u8 }"), 2);
}

#[test]
fn an_unchanged_dependency_is_not_checked_again() {
    let library = chain().replace("fun main", "pub fun start");
    let project = Project::new(&[("main.rid", "fun main() {}"), ("library.rid", &library)]);
    assert_eq!(
        checked_after_edit(project, "{}", "{ begin() } fun begin() { library::start() }"),
        2
    );
}
