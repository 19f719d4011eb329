//! `check`, `build` and `run`, and the compiling that other commands do too.

use std::collections::HashSet;
use std::fs;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use riddle::report;
use riddle_base::Db;
use riddle_diagnostics::Diagnostic;
use riddle_driver::{Artifact, Cache, Request, TARGET_TRIPLE};
use riddle_package::{
    CrateType, Features, Graph, NodeId, Plan, Problems, Result, TargetKind, Unit, Workspace,
    failure,
};
use serde_json::{Value, json};

use crate::cli::{Build, Compile, Place, Run};
use crate::console::Console;
use crate::project::Context;
use crate::selection::Purpose;
use crate::testing;

/// Some targets of a workspace, declared in the database.
pub struct Job {
    pub workspace: Workspace,
    pub graph: Graph,
    pub units: Vec<Unit>,
    members: Vec<NodeId>,
    release: bool,
    started: Instant,
}

/// A file to build from a unit.
pub type Product = (Artifact, PathBuf);

impl Job {
    pub fn open(
        context: &mut Context,
        place: &Place,
        options: &Compile,
        purpose: Purpose,
    ) -> Result<Job> {
        let (workspace, graph) = context.open(place)?;
        let members = options.members.select(&workspace)?;
        Job::new(context, workspace, graph, &members, options, purpose)
    }

    pub fn new(
        context: &mut Context,
        workspace: Workspace,
        graph: Graph,
        members: &[NodeId],
        options: &Compile,
        purpose: Purpose,
    ) -> Result<Job> {
        let (members, release) = (members.to_vec(), options.profile.is_release());
        let job =
            Job { workspace, graph, members, units: Vec::new(), release, started: Instant::now() };
        let plan = job.plan(options, purpose)?;
        let chosen = options.targets.select(&plan, &job.members, purpose)?;
        let declare = |(node, target, test)| plan.declare(&mut context.db, node, target, test);
        let mut units: Vec<_> = chosen.into_iter().map(declare).collect();
        units.iter_mut().for_each(|unit| unit.check.explain_escapes = options.explain_escapes);
        Ok(Job { units, ..job })
    }

    pub fn plan(&self, options: &Compile, purpose: Purpose) -> Result<Plan<'_>> {
        let Job { workspace, graph, members, release, .. } = self;
        let with_dev = options.targets.need_dev_dependencies(purpose);
        let features = Features::resolve(graph, members, &options.features.request(), with_dev)?;
        Ok(Plan { graph, features, release: *release, base: Some(&workspace.root) })
    }

    /// Where programs, or those that hold tests, are built.
    pub fn directory(&self, for_tests: bool) -> PathBuf {
        let mut directory =
            self.workspace.build_directory().join(if for_tests { "test" } else { "build" });
        directory.extend(self.release.then_some([TARGET_TRIPLE, "release"]).into_iter().flatten());
        directory
    }

    /// What `build` makes of `unit`.
    pub fn products(&self, db: &dyn Db, unit: &Unit) -> Vec<Product> {
        let mut directory = self.directory(unit.test);
        let (name, kind) = (&unit.target.name, unit.target.kind);
        if unit.test {
            let file =
                format!("{}.{}.{name}", self.graph.nodes[unit.node].package.name, kind.as_str());
            return testing::products(db, unit, &directory.join(file));
        }
        directory.extend((kind == TargetKind::Example).then_some("examples"));
        let library = |crate_type: &CrateType| match crate_type {
            CrateType::Riddle => None,
            CrateType::Static => {
                Some((Artifact::StaticLibrary, directory.join(format!("lib{name}.a"))))
            }
            CrateType::Shared => {
                Some((Artifact::SharedLibrary, directory.join(format!("lib{name}.so"))))
            }
        };
        let main =
            riddle_hir::main_function(db, unit.package).filter(|_| kind != TargetKind::Library);
        let program = main.map(|main| (Artifact::Executable(main), directory.join(name)));
        unit.target.crate_types.iter().filter_map(library).chain(program).collect()
    }

    pub fn check(&self, context: &mut Context) -> Result {
        self.compile(context, "Checking", |_, _| Vec::new())
    }

    pub fn build(&self, context: &mut Context) -> Result {
        let _lock = context.lock(&self.workspace.build_directory())?;
        self.compile(context, "Compiling", |db, unit| self.products(db, unit))
    }

    /// Checks each unit, and builds what `products` says of it.
    pub fn compile(
        &self,
        context: &mut Context,
        verb: &str,
        products: impl Fn(&dyn Db, &Unit) -> Vec<Product>,
    ) -> Result {
        let units: Vec<_> = self.units.iter().filter(|unit| !self.is_covered(unit)).collect();
        let (mut announced, mut written) = (HashSet::new(), HashSet::new());
        context.console.start_progress(units.len());
        for (index, unit) in units.into_iter().enumerate() {
            let Context { db, console, .. } = context;
            console.progress(index, &unit.target.name);
            let products = products(db, unit);
            products.iter().try_for_each(|(_, path)| prepare_output(path, &mut written))?;
            let mut fresh = true;
            let diagnostics = make(db, unit, &products, || {
                fresh = false;
                for &node in unit.nodes.iter().filter(|&&node| announced.insert(node)) {
                    console.status(verb, self.graph.nodes[node].describe());
                }
            });
            self.report(console, db, unit, "compile", &diagnostics)?;
            let outcome = if fresh { "Fresh" } else { "Done" };
            let files: String =
                products.iter().map(|(_, path)| format!(" {}", self.shown(path))).collect();
            console.detail(
                outcome,
                format_args!("{} `{}`{files}", unit.target.kind.as_str(), unit.target.name),
            );
            console.event(|| self.artifact_event(unit, &products, fresh));
        }
        self.finish(context);
        Ok(())
    }

    /// Prints `diagnostics`, and fails if an error among them has kept `verb` from being done.
    pub fn report(
        &self,
        console: &mut Console,
        db: &dyn Db,
        unit: &Unit,
        verb: &str,
        diagnostics: &[Diagnostic],
    ) -> Result {
        console.diagnostics(db, diagnostics, &self.origin(unit));
        if diagnostics.iter().any(Diagnostic::is_error) {
            console.end_progress();
            report::summary(&format!("could not {verb} `{}`", unit.target.name), diagnostics);
            return Err(Problems(Vec::new()));
        }
        Ok(())
    }

    pub fn finish(&self, context: &mut Context) {
        context.console.end_progress();
        context.console.event(|| json!({ "reason": "build-finished", "success": true }));
        let profile = if self.release { "release" } else { "debug" };
        context.console.status(
            "Finished",
            format_args!("`{profile}` profile in {:.2}s", self.started.elapsed().as_secs_f64()),
        );
    }

    /// Whether `unit` is a library that yields no file, and is checked along with another unit.
    fn is_covered(&self, unit: &Unit) -> bool {
        unit.target.crate_types == [CrateType::Riddle]
            && self.units.iter().any(|other| {
                other.package != unit.package && other.packages.contains(&unit.package)
            })
    }

    fn origin(&self, unit: &Unit) -> Value {
        let node = &self.graph.nodes[unit.node];
        json!({
            "package_id": node.describe(),
            "manifest_path": node.package.manifest_path().to_string_lossy(),
            "target": unit.target.to_json(),
        })
    }

    fn artifact_event(&self, unit: &Unit, products: &[Product], fresh: bool) -> Value {
        let mut event = self.origin(unit);
        let executable = products
            .iter()
            .find(|(artifact, _)| matches!(artifact, Artifact::Executable(_) | Artifact::Tests(_)));
        event["reason"] = json!("compiler-artifact");
        event["fresh"] = json!(fresh);
        event["filenames"] = products.iter().map(|(_, path)| path.to_string_lossy()).collect();
        event["executable"] = json!(executable.map(|(_, path)| path.to_string_lossy()));
        event
    }

    /// `path` as the user would write it at the root of the workspace.
    pub fn shown<'a>(&self, path: &'a Path) -> std::path::Display<'a> {
        path.strip_prefix(&self.workspace.root).unwrap_or(path).display()
    }
}

/// Makes the directory for `path`, which no other target may have `written`.
fn prepare_output(path: &Path, written: &mut HashSet<PathBuf>) -> Result {
    if !written.insert(path.to_owned()) {
        let error = failure(format!("two targets would both be built as `{}`", path.display()));
        return Err(error.help("rename one, or select one package with `-p`").into());
    }
    let directory = path.parent().unwrap_or(path);
    fs::create_dir_all(directory).map_err(Problems::io("create", directory))
}

/// Builds each of `products`; with none, only checks. Each build gives the same warnings.
/// Unless all is up to date, `announce` is called before the work starts.
pub fn make(
    db: &dyn Db,
    unit: &Unit,
    products: &[Product],
    mut announce: impl FnMut(),
) -> Vec<Diagnostic> {
    if products.iter().any(|(_, path)| !path.exists()) {
        announce();
    }
    let (cache, options) = (&Cache::for_user(), &unit.build);
    let mut make = |product| {
        let request = Request { packages: &unit.packages, check: &unit.check, product, cache };
        riddle_driver::make_announcing(db, &request, &mut announce).diagnostics
    };
    let built = products
        .iter()
        .map(|(artifact, path)| make(Some(riddle_driver::Product { artifact, options, path })));
    let mut last = None;
    for diagnostics in built {
        if last.insert(diagnostics).iter().any(Diagnostic::is_error) {
            break;
        }
    }
    last.unwrap_or_else(|| make(None))
}

pub fn check(context: &mut Context, options: &Build) -> Result {
    Job::open(context, &options.place, &options.compile, Purpose::Build)?.check(context)
}

pub fn build(context: &mut Context, options: &Build) -> Result {
    Job::open(context, &options.place, &options.compile, Purpose::Build)?.build(context)
}

/// Becomes the program, so that signals and the exit status need no forwarding.
pub fn run(context: &mut Context, options: &Run) -> Result<i32> {
    let mut command = build_program(context, options)?;
    let cause = command.exec();
    Err(Problems::io("run", command.get_program().as_ref())(cause))
}

/// Builds the one program that `options` select, and gives the command that starts it.
pub fn build_program(context: &mut Context, options: &Run) -> Result<Command> {
    let (place, arguments) = options.split(&context.invoked_in);
    let job = Job::open(context, &place, &options.compile, Purpose::Run)?;
    let unit = match &job.units[..] {
        [unit] if !unit.test && unit.target.kind != TargetKind::Library => unit,
        [_] => return Err(failure("only a program or an example can be run").into()),
        units => {
            let names: Vec<_> = units.iter().map(|unit| unit.target.name.as_str()).collect();
            let error =
                failure(format!("there are several programs to run: `{}`", names.join("`, `")));
            return Err(error
                .help("choose one with `--bin NAME`, `--example NAME` or `-p PACKAGE`, or set `default-run`")
                .into());
        }
    };
    job.build(context)?;
    let (_, program) =
        job.products(&context.db, unit).pop().expect("a program that builds has a `main`");
    let words: String = arguments.iter().map(|word| format!(" {}", word.display())).collect();
    context.console.status("Running", format_args!("`{}{words}`", job.shown(&program)));
    let mut command = Command::new(program);
    command.args(arguments).current_dir(&context.invoked_in);
    Ok(command)
}
