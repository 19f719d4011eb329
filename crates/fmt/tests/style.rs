//! The style itself: `style.rid` is formatted, and comes back whatever its line breaks were.

use riddle_fmt::format;

const STYLE: &str = include_str!("style.rid");

#[test]
fn formatted_code_stays_as_it_is() {
    snapbox::assert_data_eq!(format(STYLE).unwrap(), snapbox::Data::text(STYLE).raw());
}

#[test]
fn line_breaks_and_indentation_are_restored() {
    let join =
        |line: &str| if line.contains("//") { format!("\n{line}\n") } else { format!(" {line}") };
    let code = &STYLE[..STYLE.find("// Comments.").unwrap()];
    let squeezed: String = code
        .lines()
        .map(|line| if line.is_empty() { "\n\n".into() } else { join(line.trim()) })
        .collect();
    assert_eq!(format(&squeezed).unwrap().trim_end(), code.trim_end());
}

#[test]
fn line_ends_and_the_byte_order_mark_are_kept() {
    let windows = format!("\u{feff}{}", STYLE.replace('\n', "\r\n"));
    assert_eq!(format(&windows).unwrap(), windows);
    assert_eq!(
        format("#!/usr/bin/env riddle\nfun main(){}").unwrap(),
        "#!/usr/bin/env riddle\nfun main() {}\n"
    );
}

#[test]
fn an_empty_file_stays_empty() {
    assert_eq!(format(" \n\n").unwrap(), "");
    assert_eq!(format("\n/* only */").unwrap(), "/* only */\n");
}

#[test]
fn broken_input_is_refused() {
    let deep = format!("fun main() {{ {}1{} }}", "(".repeat(100_000), ")".repeat(100_000));
    let texts = ["fun main( {", "fun main() {} /* open", "fn main() {}", &deep];
    let thread = std::thread::Builder::new().stack_size(256 << 20);
    std::thread::scope(|scope| {
        thread
            .spawn_scoped(scope, || texts.iter().for_each(|text| assert!(format(text).is_err())))
            .unwrap();
    });
}

#[test]
fn imports_are_sorted_within_their_runs() {
    let text = "\
//! Header.
mod zoo;
pub mod ant;
use std::io::{Write, self, prelude::*, BufRead}; // stays with io
#[cfg(test)]
use std::fs;
use crate::{u16, u8, a::{*, z, b as c}};
use super::up;

use b_c::x;
use b::y;
/// Documented.
pub use a::z;
";
    let sorted = "\
//! Header.
pub mod ant;
mod zoo;
use super::up;
use crate::{a::{b as c, z, *}, u8, u16};
#[cfg(test)]
use std::fs;
use std::io::{self, BufRead, Write, prelude::*}; // stays with io

use b::y;
use b_c::x;
/// Documented.
pub use a::z;
";
    assert_eq!(riddle_fmt::sort_imports(text), sorted);
    assert_eq!(riddle_fmt::sort_imports(sorted), sorted);
}
