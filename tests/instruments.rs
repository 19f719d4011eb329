//! The quick, seeded form of each instrument in `crates/fuzz`.

use std::io;
use std::path::{Path, PathBuf};

use riddle_fuzz::{Generator, Report, Scale, Target, Tools};

fn corpus(folder: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(folder)
}

/// Runs an instrument, which must find nothing.
fn clean(instrument: impl FnOnce(&Tools) -> io::Result<Report>) -> Report {
    let directory = Path::new(env!("CARGO_BIN_EXE_riddlec")).parent().unwrap();
    let report = instrument(&Tools::new(directory).unwrap()).unwrap();
    assert!(report.findings.is_empty(), "{report}");
    report
}

#[test]
fn borrows_agree_with_rustc() {
    let report = clean(|tools| riddle_fuzz::compare(tools, Generator::Borrows, 0..100));
    assert!((33..=67).contains(&report.counts["accepted by both"]), "{report}");
    assert!(report.counts["accepted by Riddle alone"] > 0, "{report}");
}

#[test]
fn values_agree_with_rustc() {
    let report = clean(|tools| riddle_fuzz::compare(tools, Generator::Values, 0..20));
    assert!(report.counts["accepted by both"] >= 15, "{report}");
}

#[test]
fn mutated_input_breaks_no_tool() {
    for target in [Target::Parser, Target::Check, Target::Formatter, Target::Manifest] {
        let report =
            clean(|tools| riddle_fuzz::mutate(tools, target, &corpus("conformance"), 0..30));
        assert!(report.counts["refused"] > 0, "{report}");
    }
}

#[test]
fn generated_c_is_strict_and_clean_under_sanitizers() {
    let report =
        clean(|tools| riddle_fuzz::sanitize(tools, &corpus("miscompiles"), &["cc".to_owned()]));
    assert!(report.counts["clean with cc"] > 0, "{report}");
}

#[test]
fn large_programs_build_and_extreme_ones_end_in_good_order() {
    clean(|tools| riddle_fuzz::limits(tools, Scale::Quick, ""));
}
