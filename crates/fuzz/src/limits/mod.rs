//! Very large programs, which must compile in near-linear time, and programs past a limit, which
//! must be refused with an ordinary error.

mod extreme;
mod large;

use std::io;

use crate::tools::{Outcome, processor_time};
use crate::{Report, Tools};
use extreme::{EXTREME, FATAL};
use large::LARGE;

/// How much longer a program may take than one a quarter of its size. Quadratic work takes 16 times.
const MAX_GROWTH: u128 = 9;
/// Below this many milliseconds, growth says more about noise than about the compiler.
const LEAST_TIME: u128 = 500;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scale {
    /// A twentieth of the size, with no timing.
    Quick,
    Full,
}

fn repeat(count: usize, part: impl Fn(usize) -> String) -> String {
    (0..count).map(part).collect()
}

fn main_with(body: impl AsRef<str>) -> String {
    format!("fun main() {{\n{}\n}}\n", body.as_ref())
}

/// A name, a size, and the program of that size.
type Shape = (&'static str, usize, fn(usize) -> String);

/// Tries the programs whose name contains `filter`.
pub fn limits(tools: &Tools, scale: Scale, filter: &str) -> io::Result<Report> {
    let mut report = Report::default();
    let sized = |size: usize| if scale == Scale::Quick { size.div_ceil(20) } else { size };
    let mut record = |name: &str, (time, fault): Trial| {
        report.counts.insert(format!("ms: {name}"), time as u64);
        fault.into_iter().for_each(|fault| report.find(name, fault, ""));
    };
    for &(name, size, program) in LARGE.iter().filter(|it| it.0.contains(filter)) {
        let (time, mut fault) = build_and_run(tools, &program(sized(size)), 0, "")?;
        if scale == Scale::Full && fault.is_none() && time > LEAST_TIME {
            let (quarter, _) = build_and_run(tools, &program(size / 4), 0, "")?;
            fault = (time > quarter * MAX_GROWTH)
                .then(|| format!("{time} ms, but {quarter} ms at a quarter of the size"));
        }
        record(&format!("{name} ({})", sized(size)), (time, fault));
    }
    for &(name, size, program) in EXTREME.iter().filter(|it| it.0.contains(filter)) {
        let (time, outcome) = build(tools, &program(sized(size)))?;
        record(name, (time, outcome.fault()));
    }
    for &(name, program, words) in FATAL.iter().filter(|it| it.0.contains(filter)) {
        record(name, build_and_run(tools, program, 101, words)?);
    }
    Ok(report)
}

/// The milliseconds of processor time that the build took, and what went wrong.
type Trial = (u128, Option<String>);

fn build(tools: &Tools, program: &str) -> io::Result<(u128, Outcome)> {
    tools.write("large.rid", program)?;
    let start = processor_time()?;
    let outcome = tools.tool("riddlec", &["large.rid", "--error-format=short", "-o", "large"])?;
    Ok((processor_time()? - start, outcome))
}

fn build_and_run(tools: &Tools, program: &str, status: i32, words: &str) -> io::Result<Trial> {
    let (time, built) = build(tools, program)?;
    if !built.succeeded() {
        return Ok((time, Some(built.summary())));
    }
    let ran = tools.run("./large", &[], &[("RGC_MAX_HEAP", "128M")])?;
    Ok((time, (ran.status != Some(status) || !ran.stderr.contains(words)).then(|| ran.summary())))
}
