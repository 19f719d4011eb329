//! Prints diagnostics and results. A closed pipe ends the output quietly.

use std::io::{self, Write};
use std::path::Path;

use clap::ValueEnum;
use riddle_base::Db;
use riddle_diagnostics::{Diagnostic, Format, Renderer, Severity};

/// Nobody reads further than this, and an excerpt of a huge line is slow to draw.
const MAX_EXCERPTS: usize = 200;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum MessageFormat {
    /// Labelled excerpts of the source
    #[default]
    Human,
    /// One line each
    Short,
    /// One JSON object each, in rustc's schema
    Json,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Color {
    Auto,
    Always,
    Never,
}

impl Color {
    pub fn apply(self) {
        match self {
            Color::Auto => {}
            Color::Always => anstream::ColorChoice::Always.write_global(),
            Color::Never => anstream::ColorChoice::Never.write_global(),
        }
    }
}

pub fn renderer<'a>(db: &'a dyn Db, base: Option<&'a Path>) -> Renderer<'a> {
    Renderer { db, locate: riddle_hir::locate, base }
}

/// Prints to standard error, and returns the exit status that the diagnostics call for.
pub fn diagnostics(renderer: &Renderer, format: MessageFormat, diagnostics: &[Diagnostic]) -> i32 {
    let (format, limit, separator) = match format {
        MessageFormat::Human => (Format::Human, MAX_EXCERPTS, "\n\n"),
        MessageFormat::Short => (Format::Short, usize::MAX, "\n"),
        MessageFormat::Json => (Format::Json, usize::MAX, "\n"),
    };
    let (mut shown, mut hidden) = (0, 0);
    let mut text = String::new();
    for diagnostic in diagnostics {
        // Notes are shown only on request, so all of them are wanted.
        if shown < limit || diagnostic.severity == Severity::Note {
            shown += 1;
            text.extend([&renderer.render(diagnostic, format), separator]);
        } else {
            hidden += 1;
        }
    }
    if hidden > 0 {
        let message = format!("{hidden} more are not shown; the `short` format lists them all");
        text.extend([
            &renderer.render(&Diagnostic::new(Severity::Note, message), format),
            separator,
        ]);
    }
    let _ = anstream::stderr().write_all(text.as_bytes());
    i32::from(diagnostics.iter().any(Diagnostic::is_error))
}

/// "1 error", "2 errors"
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Prints an error that has no place in a source file, and returns the status of a failure.
pub fn error(message: impl std::fmt::Display) -> i32 {
    let style = clap::builder::styling::AnsiColor::BrightRed.on_default().bold();
    let _ = writeln!(anstream::stderr(), "{style}error{style:#}: {message}");
    1
}

/// Prints to standard output, and returns the exit status.
pub fn print(output: impl AsRef<[u8]>) -> i32 {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(output.as_ref()).and_then(|()| stdout.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            error(format_args!("cannot write to standard output: {cause}"))
        }
        _ => 0,
    }
}

/// Prints the explanation of an error code, and returns the exit status.
pub fn explain(code: &str) -> i32 {
    match riddle_diagnostics::explain(code) {
        Some(text) => print(format!("{}\n", text.trim_end())),
        None => error(format_args!("there is no error code `{code}`")),
    }
}

/// After errors in source code, says how many there were and where to read more.
pub fn summary(failure: &str, diagnostics: &[Diagnostic]) {
    let errors = || diagnostics.iter().filter(|found| found.is_error() && found.primary.is_some());
    if errors().next().is_none() {
        return;
    }
    let mut codes = errors().filter_map(|found| Some(found.code?.to_string()));
    let explained = codes.find(|code| riddle_diagnostics::explain(code).is_some());
    let hint =
        explained.map(|code| format!("; `riddlec --explain {code}` says more")).unwrap_or_default();
    error(format_args!("{failure} due to {}{hint}", count(errors().count(), "error")));
}
