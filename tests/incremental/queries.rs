//! Counts the queries that an edit runs again, in a process that stays up.

use std::sync::{Arc, Mutex};

use riddle_base::{Database, Db, Package};
use riddle_driver::CheckOptions;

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
    fn new() -> Self {
        let project = Project::new(&[("main.rid", MAIN), ("text.rid", TEXT)]);
        let executed = Arc::<Mutex<Vec<String>>>::default();
        let log = Arc::clone(&executed);
        let (db, package) = project.open(Some(Box::new(move |event| {
            if let salsa::EventKind::WillExecute { database_key } = event.kind {
                log.lock().unwrap().push(format!("{database_key:?}"));
            }
        })));
        let session = Self { project, db, package, executed };
        assert!(session.check().iter().all(|&count| count >= 5));
        session
    }

    fn check(&self) -> Counts {
        let checked = riddle_driver::check(&self.db, &[self.package], &CheckOptions::default());
        assert_eq!(checked.diagnostics, []);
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
