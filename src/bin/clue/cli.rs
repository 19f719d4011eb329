//! The command line.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::error::{ContextKind, ContextValue};
use clap::{ArgGroup, Args, Parser, Subcommand};
use riddle::format;
use riddle::report::{Color, MessageFormat};
use riddle_driver::TARGET_TRIPLE;
use riddle_package::{FeatureRequest, GitReference, GitSource, MANIFEST_NAME};

const EXAMPLES: &str = "\
Examples:
  clue new hello && cd hello     make a program
  clue run --release -- in.txt   optimise it, and run it with an argument
  clue add --path ../geometry    depend on a library
  clue test parser               run the tests whose name contains `parser`
  clue watch check               check again after every edit";

/// Commands of Cargo's that there is no twin of, and what to do instead.
const ABSENT: &[(&[&str], &str)] = &[
    (&["clippy"], "`clue check` gives every lint"),
    (&["fix"], "an editor with `riddle-lsp` applies the suggested fixes"),
    (&["bench"], "time a program or an example that is built with `--release`"),
    (
        &["publish", "search", "login", "package", "yank", "vendor"],
        "there is no registry; a package is shared as a git repository",
    ),
];

/// Builds, tests and documents Riddle packages.
#[derive(Parser)]
#[command(name = "clue", version, after_help = EXAMPLES)]
pub struct Arguments {
    #[command(subcommand)]
    pub action: Action,
    #[command(flatten)]
    pub global: Global,
}

impl Arguments {
    /// Exits if the command line is wrong, or asks for help.
    pub fn read() -> Self {
        Self::try_parse().unwrap_or_else(|mut error| {
            let typed = error.get(ContextKind::InvalidSubcommand).map(ToString::to_string);
            let absent = ABSENT.iter().find(|it| it.0.contains(&typed.as_deref().unwrap_or("")));
            if let Some(&(_, tip)) = absent {
                error.remove(ContextKind::SuggestedSubcommand);
                error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
            }
            error.exit()
        })
    }
}

#[derive(Args)]
#[command(next_help_heading = "Global options")]
pub struct Global {
    /// Print no status lines
    #[arg(short, long, global = true)]
    pub quiet: bool,
    /// Say what became of each target
    #[arg(short, long, global = true, action = clap::ArgAction::Count, conflicts_with = "quiet")]
    pub verbose: u8,
    /// When to use colour; `NO_COLOR` turns it off too
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    pub color: Color,
    /// How to print diagnostics; `json` goes to standard output
    #[arg(long, global = true, value_name = "FORMAT", default_value = "human")]
    pub message_format: MessageFormat,
    /// Fail if `Clue.lock` would change
    #[arg(long, global = true)]
    pub locked: bool,
    /// Fetch nothing
    #[arg(long, global = true)]
    pub offline: bool,
    /// Both --locked and --offline
    #[arg(long, global = true)]
    pub frozen: bool,
    /// Use this `Clue.toml` instead of the nearest one
    #[arg(long, global = true, value_name = "FILE")]
    pub manifest_path: Option<PathBuf>,
    /// The number of threads [default: one for each core]
    #[arg(short, long, global = true, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
}

#[derive(Subcommand)]
pub enum Action {
    /// Make a package in a new directory
    #[command(after_help = "Example:\n  clue new --lib geometry")]
    New {
        /// The directory to create
        path: PathBuf,
        #[command(flatten)]
        template: Template,
    },
    /// Make a package in a directory that exists
    Init {
        /// The directory
        #[arg(default_value = ".")]
        path: PathBuf,
        #[command(flatten)]
        template: Template,
    },
    /// Report errors and warnings, and build nothing
    #[command(
        visible_alias = "c",
        after_help = "Example:\n  clue check --all-targets --explain-escapes"
    )]
    Check(Build),
    /// Build into .clue/build
    #[command(
        visible_alias = "b",
        after_help = "Example:\n  clue build --release -p server --features tls"
    )]
    Build(Build),
    /// Build a program and run it
    #[command(
        visible_alias = "r",
        after_help = "Example:\n  clue run --example sort -- --reverse in.txt"
    )]
    Run(Run),
    /// Run the tests, each in a process of its own
    #[command(visible_alias = "t", after_help = "Example:\n  clue test lexer:: --nocapture")]
    Test(Test),
    /// Repeat a command after every edit, redoing only what changed
    #[command(
        args_conflicts_with_subcommands = true,
        after_help = "Example:\n  clue watch test lexer"
    )]
    Watch {
        #[command(subcommand)]
        task: Option<Box<Task>>,
        #[command(flatten)]
        options: Build,
    },
    /// Add a dependency to Clue.toml, or change one
    #[command(after_help = "Example:\n  clue add json --git ../json.git --tag v1.2.0")]
    Add(Add),
    /// Remove dependencies from Clue.toml
    #[command(visible_alias = "rm")]
    Remove(Remove),
    /// Fetch git dependencies, for working offline
    #[command(alias = "generate-lockfile")]
    Fetch {
        #[command(flatten)]
        place: Place,
    },
    /// Move git dependencies to their latest commits
    Update(Update),
    /// Show the dependencies as a tree
    Tree(Tree),
    /// Describe the workspace and its dependencies in JSON
    Metadata(Metadata),
    /// Format the sources
    Fmt(Format),
    /// Write searchable HTML documentation to .clue/doc
    #[command(visible_alias = "d")]
    Doc(Doc),
    /// Delete the .clue directory
    Clean(Clean),
    /// Build a package's programs in the release profile, into CLUE_HOME/bin
    #[command(after_help = "Example:\n  clue install --path .")]
    Install(Install),
    /// Remove the programs that `install` built from some packages
    Uninstall(Uninstall),
    /// Explain an error code, with a wrong and a right example
    #[command(long_flag = "explain")]
    Explain { code: String },
    /// Print the version
    Version,
    /// Print a script that completes these commands in a shell
    #[command(after_help = "Example:\n  source <(clue completions bash)")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Subcommand)]
pub enum Task {
    /// Check after every edit (the default)
    Check(Build),
    /// Build after every edit
    Build(Build),
    /// Start the program again after every edit
    Run(Run),
    /// Test after every edit
    Test(Test),
}

#[derive(Args)]
#[command(group = ArgGroup::new("kind").args(["bin", "lib", "workspace"]))]
pub struct Template {
    /// A program (the default)
    #[arg(long)]
    pub bin: bool,
    /// A library
    #[arg(long)]
    pub lib: bool,
    /// A workspace, which packages made inside it then join
    #[arg(long)]
    pub workspace: bool,
    /// The package's name [default: the directory's]
    #[arg(long)]
    pub name: Option<String>,
    /// Whether to make it a git repository
    #[arg(long, default_value = "git", value_parser = ["git", "none"])]
    pub vcs: String,
}

#[derive(Args, Clone, Default)]
pub struct Place {
    /// A package, or any path inside one [default: the current directory]
    pub path: Option<PathBuf>,
}

#[derive(Args, Clone, Default)]
pub struct Members {
    /// Select this package of the workspace
    #[arg(short, long = "package", value_name = "NAME")]
    pub packages: Vec<String>,
    /// Select every package of the workspace
    #[arg(long, alias = "all")]
    pub workspace: bool,
    /// Leave this package out of `--workspace`
    #[arg(long, value_name = "NAME", requires = "workspace")]
    pub exclude: Vec<String>,
}

#[derive(Args, Clone, Default)]
pub struct Features {
    /// Turn these features on; separate them with commas or spaces
    #[arg(short = 'F', long)]
    features: Vec<String>,
    /// Turn every feature on
    #[arg(long)]
    all_features: bool,
    /// Leave the `default` feature off
    #[arg(long)]
    no_default_features: bool,
}

pub fn feature_names(lists: &[String]) -> Vec<String> {
    let names = lists.iter().flat_map(|list| list.split([',', ' ']));
    names.filter(|name| !name.is_empty()).map(str::to_owned).collect()
}

impl Features {
    pub fn request(&self) -> FeatureRequest {
        FeatureRequest {
            features: feature_names(&self.features),
            all: self.all_features,
            no_default: self.no_default_features,
        }
    }
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Targets")]
pub struct Targets {
    /// The library
    #[arg(long)]
    pub lib: bool,
    /// This program
    #[arg(long, value_name = "NAME")]
    pub bin: Vec<String>,
    /// Every program
    #[arg(long)]
    pub bins: bool,
    /// This example
    #[arg(long, value_name = "NAME")]
    pub example: Vec<String>,
    /// Every example
    #[arg(long)]
    pub examples: bool,
    /// This file of tests/
    #[arg(long, value_name = "NAME")]
    pub test: Vec<String>,
    /// Everything that holds tests
    #[arg(long)]
    pub tests: bool,
    /// All of the above
    #[arg(long)]
    pub all_targets: bool,
}

#[derive(Args, Clone, Default)]
pub struct Profile {
    /// Use the release profile
    #[arg(short, long)]
    release: bool,
    /// Use this profile
    #[arg(long, value_name = "NAME", value_parser = ["dev", "release"], conflicts_with = "release")]
    profile: Option<String>,
    /// The one platform that programs are built for
    #[arg(long, value_name = "TRIPLE", value_parser = [TARGET_TRIPLE], hide = true)]
    target: Option<String>,
}

impl Profile {
    pub fn new(release: bool) -> Self {
        Self { release, ..Self::default() }
    }

    pub fn is_release(&self) -> bool {
        self.release || self.profile.as_deref() == Some("release")
    }
}

/// What to compile, and how.
#[derive(Args, Clone, Default)]
pub struct Compile {
    #[command(flatten)]
    pub profile: Profile,
    /// Add a note for each value that is promoted to the heap
    #[arg(long)]
    pub explain_escapes: bool,
    #[command(flatten)]
    pub members: Members,
    #[command(flatten)]
    pub features: Features,
    #[command(flatten)]
    pub targets: Targets,
}

#[derive(Args)]
pub struct Build {
    #[command(flatten)]
    pub place: Place,
    #[command(flatten)]
    pub compile: Compile,
}

#[derive(Args)]
pub struct Run {
    /// A package's directory [default: the current one]; any other word is for the program
    #[arg(value_name = "PATH")]
    words: Vec<OsString>,
    /// The program's own arguments
    #[arg(last = true, value_name = "ARGS")]
    arguments: Vec<OsString>,
    #[command(flatten)]
    pub compile: Compile,
}

impl Run {
    /// The package and the program's arguments, for a user who is in `directory`.
    pub fn split(&self, directory: &Path) -> (Place, Vec<OsString>) {
        let has_manifest = |directory: &Path| directory.join(MANIFEST_NAME).is_file();
        let path = self.words.first().map(PathBuf::from).filter(|path| {
            let path = directory.join(path);
            has_manifest(&path)
                || path.ends_with(MANIFEST_NAME)
                || !directory.ancestors().any(has_manifest) && path.exists()
        });
        let arguments = [&self.words[usize::from(path.is_some())..], &self.arguments].concat();
        (Place { path }, arguments)
    }
}

#[derive(Args)]
pub struct Test {
    #[command(flatten)]
    pub choice: TestChoice,
    /// Build the tests, and stop there
    #[arg(long)]
    pub no_run: bool,
    /// Run the examples in the library's doc comments instead
    #[arg(long, conflicts_with_all = ["Targets", "no_run"])]
    pub doc: bool,
    /// Always so: one failure does not stop the others
    #[arg(long, hide = true)]
    pub no_fail_fast: bool,
    /// More filters and options for choosing tests, as Cargo takes them
    #[arg(last = true, value_name = "ARGS")]
    pub more: Vec<OsString>,
    #[command(flatten)]
    pub compile: Compile,
}

#[derive(Args, Clone)]
pub struct TestChoice {
    /// Run only the tests whose name contains one of these
    #[arg(value_name = "FILTER")]
    pub filters: Vec<String>,
    /// Match whole names only
    #[arg(long)]
    pub exact: bool,
    /// Leave out the tests whose name contains this
    #[arg(long, value_name = "FILTER")]
    pub skip: Vec<String>,
    /// Run only the `#[ignore]` tests
    #[arg(long)]
    pub ignored: bool,
    /// Run the `#[ignore]` tests too
    #[arg(long, conflicts_with = "ignored")]
    pub include_ignored: bool,
    /// Show what passing tests print too
    #[arg(long, aliases = ["no-capture", "show-output"])]
    pub nocapture: bool,
    /// Name the tests instead of running them
    #[arg(long)]
    pub list: bool,
    /// How many tests run at once [default: as many as --jobs]
    #[arg(long, value_name = "N")]
    pub test_threads: Option<NonZeroUsize>,
    /// `terse` prints a character for each test, as `--quiet` does
    #[arg(long, value_name = "FORMAT", value_parser = ["pretty", "terse"])]
    pub format: Option<String>,
}

/// What follows `clue test --`.
#[derive(Parser)]
#[command(name = "clue test --", no_binary_name = true)]
pub struct TestArguments {
    #[command(flatten)]
    pub choice: TestChoice,
    /// Print a character for each test
    #[arg(short, long)]
    pub quiet: bool,
    /// When to use colour
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    pub color: Color,
}

#[derive(Args)]
#[command(group = ArgGroup::new("reference").args(["branch", "tag", "rev"]).requires("git"))]
pub struct Source {
    /// The package's directory
    #[arg(long, conflicts_with = "git")]
    pub path: Option<PathBuf>,
    /// A git repository that holds the package
    #[arg(long, value_name = "URL")]
    git: Option<String>,
    /// Follow this branch
    #[arg(long)]
    branch: Option<String>,
    /// Use this tag
    #[arg(long)]
    tag: Option<String>,
    /// Use this commit
    #[arg(long)]
    rev: Option<String>,
}

impl Source {
    pub fn git(&self) -> Option<GitSource> {
        let reference = (self.branch.clone().map(GitReference::Branch))
            .or(self.tag.clone().map(GitReference::Tag))
            .or(self.rev.clone().map(GitReference::Revision));
        Some(GitSource {
            url: self.git.clone()?,
            reference: reference.unwrap_or(GitReference::DefaultBranch),
        })
    }
}

#[derive(Args)]
pub struct Section {
    /// In `[dev-dependencies]`, which tests and examples see
    #[arg(long)]
    pub dev: bool,
    /// Edit this package of the workspace
    #[arg(short, long, value_name = "NAME")]
    pub package: Option<String>,
}

#[derive(Args)]
pub struct Add {
    /// The package [default: the one at --path or --git]
    #[arg(required_unless_present_any = ["path", "git"])]
    pub name: Option<String>,
    #[command(flatten)]
    pub source: Source,
    /// The name that code will use
    #[arg(long, value_name = "NAME")]
    pub rename: Option<String>,
    /// Only with a feature of the same name
    #[arg(long, conflicts_with = "dev")]
    pub optional: bool,
    /// Turn these features of the dependency on
    #[arg(short = 'F', long)]
    pub features: Vec<String>,
    /// Leave its `default` feature off
    #[arg(long)]
    pub no_default_features: bool,
    #[command(flatten)]
    pub section: Section,
}

#[derive(Args)]
pub struct Remove {
    /// Their keys in Clue.toml
    #[arg(required = true, value_name = "NAME")]
    pub names: Vec<String>,
    #[command(flatten)]
    pub section: Section,
}

#[derive(Args)]
pub struct Update {
    /// Only these packages [default: all]
    #[arg(value_name = "NAME")]
    pub names: Vec<String>,
    #[arg(short, long = "package", hide = true)]
    pub packages: Vec<String>,
    /// Say what would move, and leave `Clue.lock` as it is
    #[arg(short = 'n', long)]
    pub dry_run: bool,
}

#[derive(Args)]
pub struct Tree {
    #[command(flatten)]
    pub place: Place,
    /// Show no more levels than this
    #[arg(long, value_name = "N")]
    pub depth: Option<usize>,
    /// Show what depends on this package
    #[arg(short, long, value_name = "NAME")]
    pub invert: Option<String>,
    #[command(flatten)]
    pub members: Members,
    #[command(flatten)]
    pub features: Features,
}

#[derive(Args)]
pub struct Metadata {
    #[command(flatten)]
    pub place: Place,
    /// List only the members of the workspace
    #[arg(long)]
    pub no_deps: bool,
    /// The version of the output
    #[arg(long, value_name = "N", value_parser = ["1"])]
    pub format_version: Option<String>,
    #[command(flatten)]
    pub features: Features,
}

#[derive(Args)]
pub struct Format {
    #[command(flatten)]
    pub place: Place,
    #[command(flatten)]
    pub flags: format::Flags,
    /// The same options again, as Cargo takes them
    #[arg(last = true, value_name = "ARGS", hide = true)]
    pub more: Vec<OsString>,
    #[command(flatten)]
    pub members: Members,
}

#[derive(Args)]
pub struct Clean {
    #[command(flatten)]
    pub place: Place,
    /// Only what the release profile built
    #[arg(short, long)]
    pub release: bool,
    /// Only the documentation
    #[arg(long)]
    pub doc: bool,
}

#[derive(Args)]
pub struct Doc {
    /// Open it in `BROWSER`, or else with `xdg-open`
    #[arg(long)]
    pub open: bool,
    /// Leave out dependencies and `std`
    #[arg(long)]
    pub no_deps: bool,
    /// Show a library's private items too; a program's always are
    #[arg(long)]
    pub document_private_items: bool,
    #[command(flatten)]
    pub build: Build,
}

#[derive(Args)]
#[command(group = ArgGroup::new("from").args(["path", "git", "list"]).required(true))]
pub struct Install {
    /// The package, where there are several
    pub name: Option<String>,
    #[command(flatten)]
    pub source: Source,
    /// Only this program
    #[arg(long, value_name = "NAME")]
    pub bin: Vec<String>,
    /// Install into DIR/bin
    #[arg(long, value_name = "DIR")]
    pub root: Option<PathBuf>,
    /// Replace a file that another package, or no package, put there
    #[arg(short, long)]
    pub force: bool,
    /// Use the debug profile
    #[arg(long)]
    pub debug: bool,
    /// Name what is installed instead
    #[arg(long)]
    pub list: bool,
    #[command(flatten)]
    pub features: Features,
}

#[derive(Args)]
pub struct Uninstall {
    /// The packages that the programs came from
    #[arg(required = true, value_name = "NAME")]
    pub names: Vec<String>,
    /// Remove them from DIR/bin
    #[arg(long, value_name = "DIR")]
    pub root: Option<PathBuf>,
}
