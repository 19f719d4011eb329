//! How much an edit makes the server's checks do, counted in queries.

use std::path::Path;
use std::sync::{Arc, Mutex};

use riddle_base::{Db, Reader};
use riddle_driver::{CheckOptions, PackageSpec, Rechecker, add_package, new_database, read_source};

const MAIN: &str = "fun first() -> usize { 1 }
struct Later { size: usize }
fun second() -> Later { Later { size: first() } }
fun main() { println!(\"{}\", vec![second().size].len()); }
";

#[test]
fn a_keystroke_infers_only_the_body_that_it_changes() {
    let (text, ran) = (Arc::new(Mutex::new(MAIN.to_owned())), Arc::new(Mutex::new(Vec::new())));
    let (current, log) = (text.clone(), ran.clone());
    let reader: Reader = Arc::new(move |path| match path == Path::new("main.rid") {
        true => Ok(current.lock().unwrap().clone().into()),
        false => read_source(path),
    });
    let on_event = move |event: salsa::Event| {
        if let salsa::EventKind::WillExecute { database_key } = event.kind {
            log.lock().unwrap().push(format!("{database_key:?}"));
        }
    };
    let mut db = new_database(reader, Some(Box::new(on_event)));
    let package = add_package(&mut db, PackageSpec::loose_file(Path::new("main.rid")));
    let rechecker = Rechecker::default();
    let mut counts_after = |new: String| {
        *text.lock().unwrap() = new;
        db.reload(<dyn Db>::file(&db, Path::new("main.rid")));
        assert_eq!(rechecker.check(&db, &[package], &CheckOptions::default()), []);
        let ran = std::mem::take(&mut *ran.lock().unwrap());
        ["file_source_query", "infer_query"]
            .map(|name| ran.iter().filter(|query| query.starts_with(name)).count())
    };
    assert!(counts_after(MAIN.to_owned())[1] >= 3);
    assert_eq!(counts_after(format!("// moves everything down\n{MAIN}")), [1, 0]);
    assert_eq!(counts_after(MAIN.replace("{ 1 }", "{ 1 + 2 }")), [1, 1]);
}
