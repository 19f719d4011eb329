//! The package tool.

mod cli;
mod compile;
mod console;
mod dependencies;
mod document;
mod install;
mod project;
mod selection;
mod sources;
mod testing;
mod watch;

use std::sync::Arc;

use clap::CommandFactory;
use cli::{Action, Arguments};
use console::Console;
use project::Context;
use riddle::report;
use riddle_package::Result;

fn main() {
    let Arguments { action, global } = Arguments::read();
    global.color.apply();
    riddle_driver::run_tool(global.jobs, || {
        let invoked_in = match std::env::current_dir() {
            Ok(directory) => directory,
            Err(cause) => {
                return report::error(format_args!("cannot find the current directory: {cause}"));
            }
        };
        let db = riddle_driver::new_database(Arc::new(riddle_driver::read_source), None);
        let db = if matches!(action, Action::Watch { .. }) { db } else { db.untracked() };
        let console = Console::new(&global);
        // The process ends sooner if the database is never freed.
        let context = Box::leak(Box::new(Context { db, console, global, invoked_in }));
        let outcome = perform(context, &action);
        context.conclude(outcome)
    })
}

/// Returns the exit status.
fn perform(context: &mut Context, action: &Action) -> Result<i32> {
    let done = |outcome: Result| outcome.map(|()| 0);
    match action {
        Action::New { path, template } => done(sources::new(context, path, template)),
        Action::Init { path, template } => done(sources::init(context, path, template)),
        Action::Check(options) => done(compile::check(context, options)),
        Action::Build(options) => done(compile::build(context, options)),
        Action::Run(options) => compile::run(context, options),
        Action::Test(options) => testing::test(context, options),
        Action::Watch { task, options } => watch::watch(context, task.as_deref(), options),
        Action::Add(options) => done(dependencies::add(context, options)),
        Action::Remove(options) => done(dependencies::remove(context, options)),
        Action::Fetch { place } => done(dependencies::fetch(context, place)),
        Action::Update(options) => done(dependencies::update(context, options)),
        Action::Tree(options) => dependencies::tree(context, options),
        Action::Metadata(options) => dependencies::metadata(context, options),
        Action::Fmt(options) => sources::format(context, options),
        Action::Doc(options) => done(document::document(context, options)),
        Action::Clean(options) => done(sources::clean(context, options)),
        Action::Install(options) if options.list => install::list(context, options),
        Action::Install(options) => done(install::install(context, options)),
        Action::Uninstall(options) => done(install::uninstall(context, options)),
        Action::Explain { code } => Ok(report::explain(code)),
        Action::Version => Ok(report::print(Arguments::command().render_version())),
        Action::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Arguments::command(), "clue", &mut script);
            Ok(report::print(script))
        }
    }
}
