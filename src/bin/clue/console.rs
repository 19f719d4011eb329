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

use crate::cli::Global;

pub struct Console {
    quiet: bool,
    verbose: bool,
    format: MessageFormat,
    /// The root of the workspace, which paths are shown from.
    pub base: Option<PathBuf>,
    bar: ProgressBar,
    /// Several targets share a library, and with it its warnings.
    shown: HashSet<String>,
}

impl Console {
    pub fn new(global: &Global) -> Self {
        let &Global { quiet, verbose, message_format: format, .. } = global;
        Self {
            quiet,
            verbose: verbose > 0,
            format,
            base: None,
            bar: ProgressBar::hidden(),
            shown: HashSet::new(),
        }
    }

    pub fn status(&self, verb: &str, object: impl Display) {
        if !self.quiet {
            let style = AnsiColor::BrightGreen.on_default().bold();
            let line = format!("{style}{verb:>12}{style:#} {object}\n");
            let _ = self.bar.suspend(|| anstream::stderr().write_all(line.as_bytes()));
        }
    }

    /// A status line that only `--verbose` shows.
    pub fn detail(&self, verb: &str, object: impl Display) {
        if self.verbose {
            self.status(verb, object);
        }
    }

    /// Shows a bar of `steps` steps, if standard error is a terminal.
    pub fn start_progress(&mut self, steps: usize) {
        let is_plain = anstream::stderr().current_choice() == anstream::ColorChoice::Never;
        let prefix = if is_plain { "{prefix:>12}" } else { "{prefix:>12.cyan.bold}" };
        let template = [prefix, " [{bar:25}] {pos}/{len}: {wide_msg}"].concat();
        let style = ProgressStyle::with_template(&template).expect("the template is well formed");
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
