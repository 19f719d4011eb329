//! The language server.

use std::process::ExitCode;

use clap::Parser;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The Riddle language server. An editor starts it, and speaks LSP on its standard streams.
#[derive(Parser)]
#[command(name = "riddle-lsp", version)]
struct Arguments {
    /// Use the standard streams, which is the only way; some editors always pass this
    #[arg(long)]
    stdio: bool,
}

fn main() -> ExitCode {
    Arguments::parse();
    let server = std::thread::Builder::new().stack_size(riddle_driver::STACK_BYTES);
    let serve =
        || riddle_lsp::serve().inspect_err(|error| eprintln!("error: {error}")).unwrap_or(false);
    match server.spawn(serve).map(|thread| thread.join()) {
        Ok(Ok(true)) => ExitCode::SUCCESS,
        _ => ExitCode::FAILURE,
    }
}
