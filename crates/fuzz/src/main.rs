//! The long form of each instrument.

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::{Parser, Subcommand};
use riddle_fuzz::{Generator, Scale, Target, Tools};

/// Tests the Riddle tools against rustc, on mutated input, and at their limits.
#[derive(Parser)]
struct Options {
    /// The directory that holds riddlec, riddle and clue [default: the one above this program's]
    #[arg(long, global = true)]
    tools: Option<PathBuf>,
    /// The first seed
    #[arg(long, global = true, default_value_t = 0)]
    seed: u64,
    /// The programs to mutate or to sanitize
    #[arg(long, global = true, default_value = "tests")]
    corpus: PathBuf,
    #[command(subcommand)]
    instrument: Instrument,
}

#[derive(Subcommand)]
enum Instrument {
    /// Compare with rustc on random programs
    Compare {
        generator: Generator,
        #[arg(long, default_value_t = 5000)]
        count: u64,
    },
    /// Print the random program of one seed
    Show { generator: Generator },
    /// Feed a tool with mutated input
    Mutate {
        target: Target,
        #[arg(long, default_value_t = 900)]
        seconds: u64,
    },
    /// Compile the generated C strictly, and run it under sanitizers
    Sanitize {
        /// The C compilers [default: gcc and Clang]
        #[arg(long)]
        cc: Vec<String>,
    },
    /// Try very large and very deep programs
    Limits {
        /// Only those whose name contains this
        #[arg(default_value = "")]
        filter: String,
    },
}

/// Returns whether all is well.
fn run(options: Options) -> io::Result<bool> {
    let above = std::env::current_exe()?.with_file_name("..");
    let tools = Tools::new(&options.tools.unwrap_or(above))?;
    let report = match options.instrument {
        Instrument::Compare { generator, count } => {
            riddle_fuzz::compare(&tools, generator, options.seed..options.seed + count)
        }
        Instrument::Show { generator } => {
            print!("{}", generator.program(options.seed));
            return Ok(true);
        }
        Instrument::Mutate { target, seconds } => {
            let end = Instant::now() + Duration::from_secs(seconds);
            let seeds = (options.seed..).take_while(|_| Instant::now() < end);
            riddle_fuzz::mutate(&tools, target, &options.corpus, seeds)
        }
        Instrument::Sanitize { mut cc } => {
            if cc.is_empty() {
                let clang = tools.clang()?.ok_or_else(|| io::Error::other("there is no Clang"))?;
                cc = vec!["gcc".to_owned(), clang];
            }
            riddle_fuzz::sanitize(&tools, &options.corpus, &cc)
        }
        Instrument::Limits { filter } => riddle_fuzz::limits(&tools, Scale::Full, &filter),
    }?;
    println!("{report}");
    Ok(report.findings.is_empty())
}

fn main() -> ExitCode {
    match run(Options::parse()) {
        Ok(is_clean) => ExitCode::from(u8::from(!is_clean)),
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
