//! The language server: the protocol around `riddle-ide`.
//!
//! One thread reads messages and changes the databases. Every request and every check runs on
//! another, with a snapshot, and an edit cancels whatever is reading the old text.
//!
//! Invariants:
//! - Each request gets exactly one response, whether it succeeds, is cancelled or panics.
//! - Only a check that ran to its end on the latest text may clear a file's diagnostics.

mod capabilities;
mod check;
mod documents;
mod manifest;
mod paths;
mod pool;
mod position;
mod requests;
mod root;
mod server;
mod snapshot;
mod watcher;

use std::error::Error;

use lsp_server::Connection;

/// Serves one client on the standard streams. Returns whether it asked for a shutdown first.
pub fn serve() -> Result<bool, Box<dyn Error>> {
    rayon::ThreadPoolBuilder::new().stack_size(riddle_driver::STACK_BYTES).build_global()?;
    let (connection, threads) = Connection::stdio();
    let (id, params) = connection.initialize_start()?;
    let client = capabilities::Client::new(&params);
    connection.initialize_finish(id, capabilities::initialize_result(&client))?;
    let is_orderly = server::Server::new(connection.sender, client).run(&connection.receiver);
    threads.join()?;
    Ok(is_orderly)
}
