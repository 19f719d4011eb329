//! Status lines, the progress bar and messages. Standard output is left to the user's program,
//! except for JSON that was asked for.

use std::collections::HashSet;
use std::fmt::Display;
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::styling::AnsiColor;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use riddle::report::{self, MessageFormat};
use riddle_base::Db;
use riddle_diagnostics::{Diagnostic, Format};
use serde_json::{Value, json};

pub struct Console {
    quiet: bool,
    format: MessageFormat,
    /// The root of the workspace, which paths are shown from.
    pub base: Option<PathBuf>,
    bar: ProgressBar,
    /// Several targets share a library, and with it its warnings.
    shown: HashSet<String>,
}

impl Console {
    pub fn new(quiet: bool, format: MessageFormat) -> Self {
        Self { quiet, format, base: None, bar: ProgressBar::hidden(), shown: HashSet::new() }
    }

    pub fn status(&self, verb: &str, object: impl Display) {
        if !self.quiet {
            let style = AnsiColor::BrightGreen.on_default().bold();
            let line = format!("{style}{verb:>12}{style:#} {object}\n");
            let _ = self.bar.suspend(|| anstream::stderr().write_all(line.as_bytes()));
        }
    }

    /// Shows a bar of `steps` steps, if standard error is a terminal.
    pub fn start_progress(&mut self, steps: usize) {
        let template = "{prefix:>12.cyan.bold} [{bar:25}] {pos}/{len}: {wide_msg}";
        let style = ProgressStyle::with_template(template).expect("the template is well formed");
        let bar = ProgressBar::new(steps as u64).with_style(style.progress_chars("=> "));
        if !self.quiet && !bar.is_hidden() {
            self.bar = bar.with_prefix("Building").with_finish(ProgressFinish::AndClear);
            self.bar.enable_steady_tick(Duration::from_millis(100));
        }
    }

    pub fn progress(&self, done: usize, current: &str) {
        self.bar.set_position(done as u64);
        self.bar.set_message(current.to_owned());
    }

    pub fn end_progress(&mut self) {
        std::mem::replace(&mut self.bar, ProgressBar::hidden()).finish_and_clear();
    }

    /// Lets messages that were shown before be shown again.
    pub fn forget(&mut self) {
        self.shown.clear();
    }

    pub fn event(&self, event: impl FnOnce() -> Value) {
        if self.format == MessageFormat::Json {
            report::print(format!("{}\n", event()));
        }
    }

    /// `context` holds the fields that JSON gives each message besides itself.
    pub fn diagnostics(&mut self, db: &dyn Db, diagnostics: &[Diagnostic], context: &Value) {
        let renderer = report::renderer(db, self.base.as_deref());
        let is_new = |diagnostic: &&Diagnostic| {
            self.shown.insert(renderer.render(diagnostic, Format::Short))
        };
        let new: Vec<_> = diagnostics.iter().filter(is_new).cloned().collect();
        if self.format != MessageFormat::Json {
            self.bar.suspend(|| report::diagnostics(&renderer, self.format, &new));
        }
        for diagnostic in &new {
            self.event(|| {
                let mut event = context.clone();
                event["reason"] = json!("compiler-message");
                event["message"] = renderer.json(diagnostic);
                event
            });
        }
    }
}
