//! Tests of `riddle-lsp`, over the protocol.

mod client;
mod diagnostics;
mod editing;
mod editors;
mod incremental;
mod navigation;
mod presentation;
mod robustness;
